#include "crunch/stream/verify.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "crunch/stream/budget.hpp"
#include "crunch/sys/failure.hpp"

namespace crunch::stream {
namespace {

std::set<Index> sampled_items(const Layout& layout, const Region& share, const Shape& grain) {
  constexpr Index most_items = 16;
  constexpr Index most_elements = 1 << 22;
  const Index items = share.size() > 0 ? items_in(share) : 0;
  if (items == 0) return {};
  // An item costs as much as the chunks that it lies in.
  Shape one = grain;
  one.back() = share.count.back();
  const Index elements = std::max<Index>(layout.inputs[main_input(layout)].part(whole(one)).size(), 1);
  const Index count = std::clamp<Index>(most_elements / elements, 2, most_items);
  std::set<Index> sample;
  for (Index i = 0; i < count; ++i) sample.insert((items - 1) * i / (count - 1));
  return sample;
}

Region item_at(const Region& share, Index number) {
  Region item = share;
  const Shape place = unravel(number, batch_of(share).count);
  for (std::size_t axis = 0; axis < place.size(); ++axis) {
    item.start[axis] += place[axis];
    item.count[axis] = 1;
  }
  return item;
}

/// The `part` of `input`, as an array of its own.
check::ItemArray item_array(const Input& input, const Region& part, const Written& written) {
  for (h5::Source* source : input.sources) source->expect(part, {.spill_path = written.spill_path});
  return {part.count, [=](const Region& region) { return input.values(part.part(region)); }};
}

}  // namespace

Verdict& Verdict::operator+=(const Verdict& other) {
  error = std::max(error, other.error);
  tolerance = std::max(tolerance, other.tolerance);
  items += other.items;
  values += other.values;
  return *this;
}

Verdict verify(const Operation& operation, const Inputs& inputs, const Written& written,
               const Region& share) {
  const Layout& layout = operation.layout();
  std::deque<h5::Source> datasets;
  std::vector<Input> results;
  for (const Operand& result : layout.results) {
    Input& stored = results.emplace_back();
    for (Index parts = 0; parts < result.type.parts(); parts += datasets.back().element().parts()) {
      stored.sources.push_back(
          &datasets.emplace_back(h5::Address{written.file.path(), written.arrays[datasets.size()].path, ""}));
    }
  }
  Verdict verdict;
  for (const Index number : sampled_items(layout, share, grid_grain(layout, inputs))) {
    const Region item = item_at(share, number);
    if (layout.has_outcomes && Outcomes(written.file, written.shard).has_failed(item)) {
      verdict += {.items = 1};
      continue;
    }
    check::Sample sample;
    for (std::size_t i = 0; i < layout.inputs.size(); ++i) {
      sample.inputs.push_back(item_array(inputs.streamed()[i], layout.inputs[i].part(item), written));
    }
    for (std::size_t i = 0; i < results.size(); ++i) {
      sample.results.push_back(item_array(
          results[i], layout.results[i].part(item).within(layout.results[i].part(written.shard)), written));
    }
    const check::Deviation deviation = operation.verify(sample);
    if (deviation.error() > deviation.tolerance) {
      throw sys::Failure(
          sys::ExitCode::mismatch,
          fmt::format("--verify failed: item {} has a relative error of {:.2g}, and {:.2g} is allowed; "
                      "nothing was published",
                      to_string(batch_of(item).start), deviation.error(), deviation.tolerance));
    }
    verdict += {deviation.error(), deviation.tolerance, 1, deviation.values};
  }
  return verdict;
}

}  // namespace crunch::stream
