#include "engine/language/patchwork.hpp"

#include <algorithm>
#include <limits>
#include <ranges>
#include <set>
#include <stdexcept>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/hyperslabs.hpp"
#include "engine/ops/arrays/patches.hpp"

namespace crunch::language {
namespace {

class StandIn final : public graph::Node {
 public:
  StandIn(const Shape& shape, Type type) { grid_.results = {graph::along_first_axes(shape, 0, type)}; }

  [[nodiscard]] std::string settings() const override { return ""; }
  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override { refuse_to_run(); }
  [[nodiscard]] reference::Deviation verify(const graph::Sample& /*item*/) const override { refuse_to_run(); }

 private:
  [[noreturn]] static void refuse_to_run() {
    throw std::logic_error("an array with assigned parts was taken without Builder::computed");
  }
};

/// Keeps track of what the patches cover, as they come from the latest to the earliest. It may miss that a
/// patch is hidden, or that all is covered, which only costs a needless copy.
class Coverage {
 public:
  /// Returns false if the patches before hide it.
  bool add(const Hyperslab& places) {
    const auto hides = [&](const Hyperslab& later) { return holds_all_of(later, places); };
    const auto meets = [&](const Hyperslab& later) { return intersection(later, places).has_value(); };
    const bool is_outside = !box_ || !may_meet(*box_, places);
    if (!is_outside && std::ranges::any_of(latest_, hides)) return false;
    if (!all_.emplace(places.start, places.count, places.step).second) return false;
    const bool knows_all = all_.size() == latest_.size() + 1;
    if (is_outside || (knows_all && std::ranges::none_of(latest_, meets)))
      elements_ += element_count(places.count);
    if (latest_.size() < most_compared) latest_.push_back(places);
    box_ = box_around(box_.value_or(places), places);
    return true;
  }

  /// At least so many are covered.
  [[nodiscard]] Index elements() const { return elements_; }

 private:
  static constexpr std::size_t most_compared = 32;

  std::set<std::tuple<Shape, Shape, Shape>> all_;
  std::vector<Hyperslab> latest_;
  std::optional<Hyperslab> box_;
  Index elements_ = 0;
};

/// The axis along which `later` is as large as `earlier`, and begins where that ends.
std::optional<int> axis_of_neighbours(Hyperslab earlier, const Hyperslab& later) {
  const auto axis = std::ranges::mismatch(earlier.start, later.start).in1 - earlier.start.begin();
  if (axis == std::ssize(later.start) || earlier.step[axis] != 1) return std::nullopt;
  earlier.start[axis] += earlier.count[axis];
  const bool are_alike =
      earlier.start == later.start && earlier.count == later.count && earlier.step == later.step;
  return are_alike ? std::optional(static_cast<int>(axis)) : std::nullopt;
}

}  // namespace

Patchwork::Patch Patchwork::Patch::part(const Hyperslab& inner) const {
  const Hyperslab own = relative_to(places, inner);
  Array result = value;
  for (int axis = 0; axis < value.rank(); ++axis)
    result = sliced(std::move(result), axis, {own.start[axis], own.count[axis], own.step[axis]});
  return {inner, result};
}

Array Patchwork::patched(const Array& array, const Hyperslab& places, const Array& value) {
  Builder& builder = *array.builder;
  const Hyperslab all = select(whole(array.shape()));
  const Version* previous =
      holds(array.base) && builder.is_whole(array)
          ? by_stand_in_.at(array.base)
          : &versions_.emplace_back(
                Version{.patch = {all, resolved(array)}, .shape = all.count, .box_of_run = all});
  Version& version =
      versions_.emplace_back(Version{.patch = {places, resolved(value)},
                                     .shape = all.count,
                                     .number = previous->number + 1,
                                     .previous = previous,
                                     .box_of_run = places,
                                     .before_run = previous,
                                     .last_whole = previous->whole ? previous : previous->last_whole});
  const Index number_before_run = version.number & (version.number - 1);
  while (version.before_run != nullptr && version.before_run->number > number_before_run) {
    version.box_of_run = box_around(version.box_of_run, version.before_run->box_of_run);
    version.before_run = version.before_run->before_run;
  }

  // An axis without a name takes that of a value that fills it, as the rows of a stack would give it.
  Axes axes = builder.axes_of(array);
  const Axes of_value = builder.axes_of(value);
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (!axes[axis].is_named() && !axes[axis].merged && places.count[axis] == all.count[axis])
      axes[axis] = of_value[axis];
  }
  Array result = array;
  result.base = builder.named_call(std::make_unique<StandIn>(all.count, array.type), {}, std::move(axes));
  result.view = ops::View::of_all(all.count);
  result.is_conjugated = false;
  by_stand_in_[result.base] = &version;
  return result;
}

const Patchwork::Version* Patchwork::last_to_touch(const Version* version, const Hyperslab& wanted) {
  while (!intersection(version->patch.places, wanted))
    version = may_meet(version->box_of_run, wanted) ? version->previous : version->before_run;
  return version;
}

std::optional<std::vector<Patchwork::Patch>> Patchwork::visible_patches(const Version& version,
                                                                        const Hyperslab& wanted, Index most) {
  std::vector<Patch> patches;
  Coverage coverage;
  const Version* const last_whole = version.last_whole;
  for (const Version* next = &version; std::ssize(patches) < most;) {
    const Version& found = *last_to_touch(next, wanted);
    if (last_whole != nullptr && found.number <= last_whole->number) {
      patches.push_back(Patch{select(whole(version.shape)), last_whole->whole.value()}.part(wanted));
      return patches;
    }
    if (!found.listed.empty() && wanted.count == version.shape) {
      std::ranges::copy_if(found.listed, std::back_inserter(patches),
                           [&](const Patch& patch) { return coverage.add(patch.places); });
      return std::ssize(patches) <= most ? std::optional(std::move(patches)) : std::nullopt;
    }
    const Hyperslab both = intersection(found.patch.places, wanted).value();
    if (coverage.add(both)) patches.push_back(found.patch.part(both));
    if (both.count == wanted.count || coverage.elements() == element_count(wanted.count)) return patches;
    next = found.previous;
  }
  return std::nullopt;
}

std::vector<Patchwork::Patch> Patchwork::with_rounds_joined(const std::vector<Patch>& patches) {
  const Builder& builder = *patches[0].value.builder;
  if (!builder.join_rounds) return patches;
  std::vector<Patch> fewer;
  for (auto latest = patches.begin(), end = latest + 1; latest != patches.end(); latest = end) {
    end = latest + 1;
    const auto axis = end == patches.end() ? std::nullopt : axis_of_neighbours(end->places, latest->places);
    const auto is_next = [&, along = axis.value_or(-1)](const Patch& patch, const Patch& before) {
      return axis_of_neighbours(patch.places, before.places) == along;
    };
    while (end != patches.end() && is_next(*end, *std::prev(end))) ++end;
    std::vector<Array> rounds;
    for (auto patch = end; patch != latest;) rounds.push_back((--patch)->value);
    if (const auto joined = axis ? builder.join_rounds(rounds, *axis) : std::nullopt) {
      fewer.push_back({{std::prev(end)->places.start, joined->shape(), latest->places.step}, *joined});
    } else {
      fewer.insert(fewer.end(), latest, end);
    }
  }
  return fewer;
}

Array Patchwork::put_together(const Hyperslab& wanted, const std::vector<Patch>& visible) {
  const std::vector<Patch> patches = with_rounds_joined(visible);
  if (patches.size() == 1) return patches[0].value;
  std::vector<Hyperslab> places;
  std::vector<Array> values;
  for (const Patch& patch : std::views::reverse(patches)) {
    places.push_back(relative_to(wanted, patch.places));
    values.push_back(patch.value);
  }
  const Array& any = values[0];
  return any.builder->call("assign", ops::make_patches(wanted.count, any.type, std::move(places)), values)[0];
}

std::vector<Patchwork::Patch> Patchwork::all_patches(const Version& version) {
  const Hyperslab all = select(whole(version.shape));
  if (version.whole) return {{all, *version.whole}};
  return visible_patches(version, all, std::numeric_limits<Index>::max()).value();
}

Patchwork::Patch Patchwork::patch_for(Version& version, const Hyperslab& wanted) {
  // A small part is put together by itself, until such parts have cost about as much as all of it would.
  constexpr Index elements_per_operand = 1 << 16;
  const Index size = element_count(version.shape);
  const bool is_small = 2 * element_count(wanted.count) < size;
  const Index affordable = is_small ? 32 + size / elements_per_operand - version.patches_taken : 1;
  if (const auto patches = version.whole ? std::nullopt : visible_patches(version, wanted, affordable)) {
    version.patches_taken += std::ssize(*patches) - 1;
    return {wanted, put_together(wanted, *patches)};
  }
  const Hyperslab all = select(whole(version.shape));
  return {all, version.whole.emplace(put_together(all, all_patches(version)))};
}

std::vector<graph::ValueId> Patchwork::values_behind(graph::ValueId stand_in) {
  Version& version = *by_stand_in_.at(stand_in);
  version.listed = all_patches(version);
  std::vector<graph::ValueId> ids;
  for (const Patch& patch : version.listed) ids.push_back(patch.value.base);
  return ids;
}

Array Patchwork::resolved(const Array& array) {
  if (!holds(array.base) || array.size() == 0) return array;
  const Patch patch = patch_for(*by_stand_in_.at(array.base), reach_of_view(array.view));
  const Array part = seen_through(patch.value, patch.places, array.view);
  Array result = array;
  result.base = part.base;
  result.view = part.view;
  result.is_conjugated = array.is_conjugated != part.is_conjugated;
  return result;
}

}  // namespace crunch::language
