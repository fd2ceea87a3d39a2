#include "engine/stream/range_sampler.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/sys/scramble.hpp"
#include "engine/graph/needed_regions.hpp"
#include "engine/stream/convert.hpp"

namespace crunch::stream {
namespace {

/// A number below `count` that looks random, but follows from a `place` and what it is wanted for.
Index drawn(int place, int purpose, Index count) {
  return static_cast<Index>(sys::scramble(0x9e3779b97f4a7c15 * (4 * place + purpose + 1)) %
                            static_cast<std::uint64_t>(count));
}

/// The items of `region` are cut into equal runs, and each place lies somewhere in its own run.
std::vector<Region> points_in(const Region& region, bool has_single_elements) {
  const Index items = graph::items_in(region);
  const Index count =
      has_single_elements ? std::min<Index>(items, RangeFindings::places) : RangeFindings::places;
  std::vector<Region> points;
  for (int place = 0; place < count; ++place) {
    const Index first = items * place / count;
    const Index run = std::max<Index>(items * (place + 1) / count - first, 1);
    Region& point = points.emplace_back(graph::item_at(region, first + drawn(place, 0, run)));
    point.start.back() += drawn(place, 1, region.count.back());
    point.count.back() = 1;
  }
  return points;
}

/// The row-major number of the first item of `region`, or of its last.
Index item_number(const Shape& batch, const Region& region, bool is_last) {
  Index number = 0;
  for (std::size_t axis = 0; axis < batch.size(); ++axis)
    number = number * batch[axis] + region.start[axis] + (is_last ? region.count[axis] - 1 : 0);
  return number;
}

bool holds_along(const Region& region, const Region& point, std::size_t axis) {
  return point.start[axis] >= region.start[axis] &&
         point.start[axis] < region.start[axis] + region.count[axis];
}

graph::Range range_along(const graph::Binding& binding, std::size_t axis, const Region& region) {
  if (!binding.offsets || axis > 0) return binding.ties[axis].range(region, binding.shape[axis]);
  const Region rows = binding.part(region);
  return {rows.start[0], rows.count[0]};
}

/// Adds the words of one element of what `point` needs or yields of an array. False if there is none.
bool add_words(const graph::Binding& binding, const graph::Array& array, const Region& slab,
               const Region& point, int place, std::vector<const std::uint32_t*>& words) {
  // This is `Binding::part` without its allocations, which would be most of the sample's cost.
  Index choice = drawn(place, 2, Index{1} << 62);
  Index element = 0;
  for (std::size_t axis = 0; axis < array.shape.size(); ++axis) {
    const graph::Range wanted = range_along(binding, axis, point);
    if (wanted.count <= 0) return false;
    element = element * array.shape[axis] + wanted.start - range_along(binding, axis, slab).start +
              choice % wanted.count;
    choice /= wanted.count;
  }
  const Index width = binding.type.bytes() / 4;
  for (Index word = 0; word < width; ++word)
    words.push_back(static_cast<const std::uint32_t*>(array.data) + element * width + word);
  return true;
}

c128 take_element(Type type, const std::uint32_t*& words) {
  return with_type(type, [&]<class T>(T element) {
    std::memcpy(static_cast<void*>(&element), words, sizeof element);
    words += type.bytes() / 4;
    return scalar_cast<c128>(element);
  });
}

}  // namespace

RangeSampler::RangeSampler(const graph::Graph& graph) : graph_(graph), regions_(needed_regions(graph)) {}

void RangeSampler::begin_pass(const graph::Pass& pass) {
  // A place has up to two operands and a result.
  constexpr Index bytes_of_step = Index{RangeFindings::places} * 3 * Index{sizeof(c128)};
  watches_.clear();
  Index steps = 0;
  for (const graph::Step& step : pass.steps) {
    if (!step.call || regions_[*step.call].size() == 0) continue;
    const graph::Node& node = *graph_.calls()[*step.call].node;
    const std::optional<RangeRule> rule = RangeRule::of(node);
    if (!rule) continue;
    ++steps;
    Watch watch{*rule};
    for (const Region& point : points_in(regions_[*step.call], node.is_light())) {
      watch.items.push_back(item_number(node.grid().batch, point, false));
      watch.terms.push_back(point.start.back());
    }
    watches_.emplace(*step.call, std::move(watch));
  }
  if (steps > 0) gathered_ = reinterpret_cast<std::uint32_t*>(Device::allocate(steps * bytes_of_step));
}

void RangeSampler::see(const Device& device, const graph::Step& step, const graph::Slab& slab) {
  const graph::CallId call = step.call.value();
  const auto found = watches_.find(call);
  if (found == watches_.end()) return;
  const Watch& watch = found->second;
  const Shape& batch = graph_.calls()[call].node->grid().batch;
  const auto first = std::ranges::lower_bound(watch.items, item_number(batch, slab.region, false));
  const auto end = std::ranges::upper_bound(watch.items, item_number(batch, slab.region, true));
  for (auto item = first; item < end; ++item)
    visit(call, watch, static_cast<int>(item - watch.items.begin()), slab);
  gather_words(device.queue(), wanted_, gathered_ + gathered_count_);
  gathered_count_ += std::ssize(wanted_);
  wanted_.clear();
}

void RangeSampler::visit(graph::CallId call, const Watch& watch, int place, const graph::Slab& slab) {
  const graph::Grid& grid = graph_.calls()[call].node->grid();
  Region& point = point_;
  point.count.assign(grid.batch.size() + 1, 1);
  point.start.assign(grid.batch.size() + 1, watch.terms[place]);
  Index item = watch.items[place];
  for (std::size_t axis = grid.batch.size(); axis-- > 0; item /= grid.batch[axis])
    point.start[axis] = item % grid.batch[axis];
  for (std::size_t axis = 0; axis < grid.batch.size(); ++axis) {
    if (!holds_along(slab.region, point, axis)) return;
  }
  const std::size_t before = wanted_.size();
  bool has_operands = holds_along(slab.region, point, grid.batch.size());
  for (std::size_t i = 0; has_operands && i < watch.rule.operands(); ++i)
    has_operands = add_words(grid.operands[i], slab.operands[i], slab.region, point, place, wanted_);
  if (!has_operands) wanted_.resize(before);
  const bool has_result = grid.finishes(slab.region) &&
                          add_words(grid.results[0], slab.results[0], slab.region, point, place, wanted_);
  if (has_operands || has_result) visits_.push_back({call, place, has_operands, has_result});
}

int RangeSampler::flags_of(const Visit& visit, const std::uint32_t*& words) const {
  const graph::Grid& grid = graph_.calls()[visit.call].node->grid();
  const RangeRule& rule = watches_.at(visit.call).rule;
  std::vector<c128> elements;
  for (std::size_t i = 0; visit.has_operands && i < rule.operands(); ++i)
    elements.push_back(take_element(grid.operands[i].type, words));
  return (visit.has_operands ? rule.flags_of_operands(elements) : 0) |
         (visit.has_result ? rule.flags_of_result(take_element(grid.results[0].type, words), elements) : 0);
}

void RangeSampler::end_slab(const Device& device, Tally& tally) {
  if (visits_.empty()) return;
  std::vector<std::uint32_t> words(std::exchange(gathered_count_, 0));
  device.copy_out(reinterpret_cast<std::byte*>(words.data()), reinterpret_cast<const std::byte*>(gathered_),
                  4 * std::ssize(words));
  const std::uint32_t* next = words.data();
  for (const Visit& visit : std::exchange(visits_, {}))
    tally.findings[visit.call].flags[visit.place] |= static_cast<std::uint8_t>(flags_of(visit, next));
}

}  // namespace crunch::stream
