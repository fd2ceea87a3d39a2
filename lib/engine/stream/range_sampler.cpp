#include "engine/stream/range_sampler.hpp"

#include <algorithm>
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

/// The offset of one element of what `point` needs or yields of an array by the binding `wanted`. The slab
/// has the array by `held`. Nothing if there is none.
std::optional<Index> element_at(const graph::Binding& wanted, const graph::Binding& held,
                                const graph::Array& array, const Region& slab, const Region& point,
                                int place) {
  // This is `Binding::part` without its allocations, which would be most of the sample's cost.
  Index choice = drawn(place, 2, Index{1} << 62);
  Index element = 0;
  for (std::size_t axis = 0; axis < array.shape.size(); ++axis) {
    const graph::Range range = range_along(wanted, axis, point);
    if (range.count <= 0) return std::nullopt;
    element = element * array.shape[axis] + range.start - range_along(held, axis, slab).start +
              choice % range.count;
    choice /= range.count;
  }
  return element;
}

Index words_of(Type type) { return ceil_div(type.bytes(), 4); }

}  // namespace

RangeSampler::RangeSampler(const graph::Graph& graph) : graph_(graph), regions_(needed_regions(graph)) {}

RangeSampler::Watch RangeSampler::watch_of(const graph::Node& node) {
  Watch watch;
  const graph::FusedCalls* const fused = graph::chained_calls_of(node);
  if (fused == nullptr) {
    if (const std::optional<RangeRule> rule = RangeRule::of(node)) {
      watch.checks.push_back({*rule, 0, {0, 1}});
      watch.operands = rule->operands();
    }
    return watch;
  }
  watch.chain = fused;
  watch.operands = fused->elements.size();
  for (int part = 0; part < std::ssize(fused->parts); ++part) {
    if (const std::optional<RangeRule> rule = RangeRule::of(*fused->parts[part].node))
      watch.checks.push_back({*rule, part, fused->parts[part].arguments});
  }
  return watch;
}

void RangeSampler::begin_pass(const graph::Pass& pass) {
  watches_.clear();
  places_by_work_.clear();
  Index elements = 0;
  for (const graph::Step& step : pass.steps) {
    if (!step.call || regions_[*step.call].size() == 0) continue;
    const graph::Node& node = *graph_.calls()[*step.call].node;
    Watch watch = watch_of(node);
    if (watch.checks.empty()) continue;
    elements += RangeFindings::places * static_cast<Index>(watch.operands + 1);
    const Region& region = regions_[*step.call];
    watch.places = &places_by_work_[work_of(graph_.calls()[*step.call]) + to_string(region.start) +
                                    to_string(region.count)];
    if (watch.places->items.empty()) {
      for (const Region& point : points_in(region, node.is_light())) {
        watch.places->items.push_back(item_number(node.grid().batch, point, false));
        watch.places->terms.push_back(point.start.back());
      }
    }
    watches_.emplace(*step.call, std::move(watch));
  }
  if (elements > 0)
    gathered_ = reinterpret_cast<std::uint32_t*>(Device::allocate(elements * Index{sizeof(c128)}));
}

void RangeSampler::before_overwriting(const Device& device, const void* buffer) {
  if (std::ranges::find(wanted_buffers_, buffer) != wanted_buffers_.end()) gather(device);
}

void RangeSampler::see(const Device& /*device*/, const graph::Step& step, const graph::Slab& slab) {
  const graph::CallId call = step.call.value();
  const auto found = watches_.find(call);
  if (found == watches_.end()) return;
  const Watch& watch = found->second;
  const graph::Grid& grid = graph_.calls()[call].node->grid();
  Places& places = *watch.places;
  if (places.slab != slab.region) {
    places.slab = slab.region;
    places.visits.clear();
    places.offsets.clear();
    const auto first = std::ranges::lower_bound(places.items, item_number(grid.batch, slab.region, false));
    const auto end = std::ranges::upper_bound(places.items, item_number(grid.batch, slab.region, true));
    for (auto item = first; item < end; ++item)
      locate(grid, watch, static_cast<int>(item - places.items.begin()), slab);
  }
  auto offset = places.offsets.begin();
  for (Visit visit : places.visits) {
    int taken = 0;
    const auto want = [&](const graph::Array& array, Type type) {
      const std::byte* const element = static_cast<const std::byte*>(array.data) + *offset++ * type.bytes();
      const auto shift = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(element) % 4);
      visit.shifts |= shift << 2 * taken++;
      for (Index word = 0; word < words_of(type); ++word)
        wanted_.push_back(reinterpret_cast<const std::uint32_t*>(element - shift) + word);
    };
    for (std::size_t i = 0; visit.has_operands && i < watch.operands; ++i)
      want(slab.operands[i], grid.operands[i].type);
    if (visit.has_result) want(slab.results[0], grid.results[0].type);
    visit.call = call;
    visits_.push_back(visit);
  }
  if (places.visits.empty()) return;
  for (std::size_t i = 0; i < watch.operands; ++i) wanted_buffers_.push_back(slab.operands[i].data);
  wanted_buffers_.push_back(slab.results[0].data);
}

void RangeSampler::gather(const Device& device) {
  gather_words(device.queue(), wanted_, gathered_ + gathered_count_);
  gathered_count_ += std::ssize(wanted_);
  wanted_.clear();
  wanted_buffers_.clear();
}

void RangeSampler::locate(const graph::Grid& grid, const Watch& watch, int place, const graph::Slab& slab) {
  Places& places = *watch.places;
  Region& point = point_;
  point.count.assign(grid.batch.size() + 1, 1);
  point.start.assign(grid.batch.size() + 1, places.terms[place]);
  Index item = places.items[place];
  for (std::size_t axis = grid.batch.size(); axis-- > 0; item /= grid.batch[axis])
    point.start[axis] = item % grid.batch[axis];
  for (std::size_t axis = 0; axis < grid.batch.size(); ++axis) {
    if (!holds_along(slab.region, point, axis)) return;
  }
  Visit visit{0, place, holds_along(slab.region, point, grid.batch.size()), false};
  const auto finds = [&](const graph::Binding& wanted, const graph::Binding& held,
                         const graph::Array& array) {
    const std::optional<Index> offset = element_at(wanted, held, array, slab.region, point, place);
    if (offset) places.offsets.push_back(*offset);
    return offset.has_value();
  };
  const std::size_t before = places.offsets.size();
  const std::vector<graph::Binding>& elements =
      watch.chain != nullptr ? watch.chain->elements : grid.operands;
  for (std::size_t i = 0; visit.has_operands && i < watch.operands; ++i)
    visit.has_operands = finds(elements[i], grid.operands[i], slab.operands[i]);
  if (!visit.has_operands) places.offsets.resize(before);
  visit.has_result = grid.finishes(slab.region) && finds(grid.results[0], grid.results[0], slab.results[0]);
  if (visit.has_operands || visit.has_result) places.visits.push_back(visit);
}

void RangeSampler::judge(const Visit& visit, const std::uint32_t*& words, Tally& tally) const {
  const graph::Grid& grid = graph_.calls()[visit.call].node->grid();
  const Watch& watch = watches_.at(visit.call);
  unsigned shifts = visit.shifts;
  const auto take = [&](Type type) {
    const auto* const bytes =
        reinterpret_cast<const std::byte*>(std::exchange(words, words + words_of(type)));
    alignas(c128) std::array<std::byte, sizeof(c128)> element{};
    std::copy_n(bytes + std::exchange(shifts, shifts >> 2) % 4, type.bytes(), element.begin());
    return graph::load_values(std::span(element).first(type.bytes()), element_of(type))[0];
  };
  graph::Values values;
  values.reserve(watch.operands + (watch.chain != nullptr ? watch.chain->parts.size() : 0));
  for (std::size_t i = 0; visit.has_operands && i < watch.operands; ++i)
    values.push_back(take(grid.operands[i].type));
  graph::Values chosen;
  const auto values_of = [&](std::span<const int> arguments) -> const graph::Values& {
    chosen.clear();
    for (const int argument : arguments) chosen.push_back(values[argument]);
    return chosen;
  };
  const int last = watch.chain != nullptr ? static_cast<int>(watch.chain->parts.size()) - 1 : 0;
  for (int part = 0; visit.has_operands && part < std::min(last, watch.checks.back().part + 1); ++part)
    values.push_back(watch.chain->parts[part].evaluate(values_of(watch.chain->parts[part].arguments)));
  const c128 result = visit.has_result ? take(grid.results[0].type) : c128{};

  for (const auto& [rule, part, arguments] : watch.checks) {
    const graph::Values& elements =
        values_of(std::span(arguments).first(visit.has_operands ? rule.operands() : 0));
    int flags = visit.has_operands ? rule.flags_of_operands(elements) : 0;
    if (part == last ? visit.has_result : visit.has_operands)
      flags |= rule.flags_of_result(part == last ? result : values[watch.operands + part], elements);
    tally.findings[findings_number(visit.call, part)].flags[visit.place] |= static_cast<std::uint8_t>(flags);
  }
}

std::function<void(Tally&)> RangeSampler::end_slab(const Device& device) {
  gather(device);
  if (visits_.empty()) return {};
  std::vector<std::uint32_t> words(std::exchange(gathered_count_, 0));
  device.copy_out(reinterpret_cast<std::byte*>(words.data()), reinterpret_cast<const std::byte*>(gathered_),
                  4 * std::ssize(words));
  return [this, words = std::move(words), visits = std::exchange(visits_, {})](Tally& tally) {
    const std::uint32_t* next = words.data();
    for (const Visit& visit : visits) judge(visit, next, tally);
  };
}

}  // namespace crunch::stream
