#include "crunch/job/finished.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "crunch/h5/catalog.hpp"

namespace crunch::job {
namespace {

using Texts = std::vector<std::string>;

/// The size, modification time and path of each input file but the output.
constexpr const char* other_files_attribute = "append_other_files";
constexpr const char* replaced_attribute = "append_replaced_input";

std::vector<h5::Entry> datasets_in(const std::string& file, const std::string& path) try {
  return h5::list_datasets(file, path);
} catch (const InputError&) {
  return {};
}

template <class T>
bool agree_on(const char* name, const h5::Attributes& a, const h5::Attributes& b) {
  return h5::find<T>(a, name) == h5::find<T>(b, name);
}

bool saw_an_input_change(const h5::Attributes& report) {
  return h5::find<Index>(report, "input_changed") > 0;
}

bool is_unchanged(const std::string& record) {
  const std::string path = record.substr(std::min(record.find('/'), record.size()));
  return record == sys::version_of(path) + " " + path;
}

/// Each append records the file's times before and after. They must lead from `report` to the file as it is
/// now, by way of no result that `report` has as an input.
bool has_only_our_appends_since(const h5::Attributes& report, const std::vector<h5::Entry>& entries,
                                const std::string& file) {
  const auto times = [](const h5::Attributes& facts) {
    const Shape pair = h5::find<Shape>(facts, output::append_times_attribute).value_or(Shape{});
    return pair.size() == 2 ? pair : Shape{-1, -1};
  };
  const Texts inputs = h5::find<Texts>(report, "inputs").value_or(Texts{});
  const Index now = sys::status_of(file).value_or(sys::FileStatus{}).modified_nanoseconds;
  Index reached = times(report)[1];
  for (std::size_t steps = 0; steps < entries.size() && reached != now; ++steps) {
    const auto next =
        std::ranges::find(entries, reached, [&](const h5::Entry& entry) { return times(entry.report)[0]; });
    if (next == entries.end()) return false;
    const auto is_next = [&](const std::string& input) {
      return h5::parse_address(input).path == next->path;
    };
    if (std::ranges::any_of(inputs, is_next)) return false;
    reached = times(next->report)[1];
  }
  return reached == now;
}

}  // namespace

h5::Attributes own_file_facts(const JobOptions& options, const Inputs& inputs,
                              const std::vector<h5::ResultArray>& arrays) {
  const std::string& output = options.output.address.file;
  if (!options.output.append) return {};
  Texts others = inputs.files();
  if (std::erase_if(others, [&](const std::string& file) { return sys::is_same_file(file, output); }) == 0)
    return {};
  // A pattern may match more files by then, so its inputs never count as unchanged.
  if (!inputs.listed_files().empty())
    others.assign(1, "many");
  else
    for (std::string& file : others)
      file = sys::version_of(file) + " " + std::filesystem::absolute(file).string();
  const auto is_read = [&](const h5::ResultArray& array) { return inputs.reads(output, array.path); };
  return {{other_files_attribute, others}, {replaced_attribute, Index{std::ranges::any_of(arrays, is_read)}}};
}

std::optional<output::Report> finished_in_own_file(const JobOptions& options) {
  const h5::Address& address = options.output.address;
  const std::vector<h5::Entry> entries = datasets_in(address.file, "/");
  const auto result = std::ranges::find_if(entries, [&](const h5::Entry& entry) {
    return (entry.path == address.path || entry.path == address.path + "_real" ||
            h5::find<std::string>(entry.report, h5::group_attribute) == options.output.group()) &&
           entry.report.contains(other_files_attribute) &&
           h5::find<std::string>(entry.report, "request") == options.request;
  });
  if (result == entries.end()) return std::nullopt;
  const h5::Attributes& report = result->report;
  if (!saw_an_input_change(report) && has_only_our_appends_since(report, entries, address.file) &&
      std::ranges::all_of(h5::find<Texts>(report, other_files_attribute).value_or(Texts{}), is_unchanged)) {
    const h5::Array stored({address.file, result->path, ""});
    const Type type = stored.element().working_type();
    return output::Report{address.text(), stored.shape(), options.split ? type.complex() : type, report};
  }
  if (h5::find<Index>(report, replaced_attribute) > 0) {
    throw InputError(
        fmt::format("{} is this command's result already, but a file has changed since; to apply the "
                    "command to it once more, leave out --resume",
                    address.text()));
  }
  return std::nullopt;
}

std::optional<h5::Attributes> finished_facts(const JobOptions& options,
                                             const std::vector<h5::ResultArray>& arrays,
                                             const h5::Attributes& facts) {
  const h5::Address& address = options.output.address;
  h5::Attributes first;
  for (const h5::ResultArray& array : arrays) {
    const auto entries = datasets_in(address.file, array.path);
    if (entries.size() != 1 || !entries[0].problem.empty()) return std::nullopt;
    const h5::Attributes& own = entries[0].report;
    if (first.empty()) first = own;
    if (agree_on<std::string>("job", own, facts) && agree_on<Shape>("shard", own, facts) &&
        !saw_an_input_change(own))
      continue;
    if (options.output.force || !agree_on<std::string>("request", own, facts)) return std::nullopt;
    throw InputError(fmt::format("{} exists, but an input has changed {}; add --force to compute it again",
                                 address.text(),
                                 saw_an_input_change(own) ? "while it was being made" : "since it was made"));
  }
  return first;
}

}  // namespace crunch::job
