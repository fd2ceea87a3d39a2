#include "files/publishing/report.hpp"

#include <algorithm>

namespace crunch::output {

Report report_on(const std::string& file, std::vector<h5::ResultArray> arrays, h5::Attributes facts) {
  const auto order = [](const h5::ResultArray& array) {
    return h5::find<Index>(array.attributes, order_attribute);
  };
  std::ranges::stable_sort(arrays, {}, order);
  const bool has_own_counts = order(arrays[0]) || arrays[0].result == arrays.back().result;
  Report report{{}, std::move(facts)};
  for (const char* name : count_attributes) report.facts.erase(name);
  for (const h5::ResultArray& array : arrays) {
    const std::string address = file + ":" + array.result;
    if (!report.results.empty() && report.results.back().address == address) continue;
    const bool is_split = array.path == array.result + "_real" || array.path == array.result + "_imag";
    Result& result = report.results.emplace_back(
        Result{address, array.shape, is_split ? array.type.complex() : array.type});
    for (const char* name : count_attributes) {
      const std::optional<Index> count = h5::find<Index>(array.attributes, name);
      if (!count) continue;
      if (has_own_counts) result.counts[name] = *count;
      report.facts[name] = *count + (has_own_counts ? h5::find<Index>(report.facts, name).value_or(0) : 0);
    }
  }
  return report;
}

}  // namespace crunch::output
