#include "engine/language/hyperslabs.hpp"

#include <algorithm>
#include <numeric>

#include "engine/language/array_manipulation.hpp"

namespace crunch::language {
namespace {

Picked picked_along(const Hyperslab& places, std::size_t axis) {
  return {places.start[axis], places.count[axis], places.step[axis]};
}

Index last_place(const Picked& picked) { return picked.start + (picked.count - 1) * picked.step; }

/// Adds an axis with the places from `first` to `last`.
void add_axis(Hyperslab& places, Index first, Index last, Index step) {
  const Index count = first == last ? 1 : (last - first) / step + 1;
  places.start.push_back(first);
  places.count.push_back(count);
  places.step.push_back(count > 1 ? step : 1);
}

}  // namespace

Hyperslab reach_of_view(const ops::View& view) {
  Hyperslab reach;
  for (std::size_t from = 0; from < view.origin.size(); ++from) {
    Index first = view.origin[from];
    Index last = first;
    Index common_step = 0;
    for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
      const Index step = view.shape[axis] > 1 ? view.steps[axis][from] : 0;
      (step < 0 ? first : last) += step * (view.shape[axis] - 1);
      common_step = std::gcd(common_step, step);
    }
    add_axis(reach, first, last, common_step);
  }
  return reach;
}

bool may_meet(const Hyperslab& a, const Hyperslab& b) {
  for (std::size_t axis = 0; axis < a.start.size(); ++axis) {
    if (last_place(picked_along(a, axis)) < b.start[axis] ||
        last_place(picked_along(b, axis)) < a.start[axis])
      return false;
  }
  return true;
}

Hyperslab box_around(const Hyperslab& a, const Hyperslab& b) {
  Hyperslab box;
  for (std::size_t axis = 0; axis < a.start.size(); ++axis) {
    add_axis(box, std::min(a.start[axis], b.start[axis]),
             std::max(last_place(picked_along(a, axis)), last_place(picked_along(b, axis))), 1);
  }
  return box;
}

std::optional<Hyperslab> intersection(const Hyperslab& a, const Hyperslab& b) {
  if (!may_meet(a, b)) return std::nullopt;
  Hyperslab both;
  for (std::size_t axis = 0; axis < a.start.size(); ++axis) {
    const Picked coarse = picked_along(a.step[axis] >= b.step[axis] ? a : b, axis);
    const Picked fine = picked_along(a.step[axis] >= b.step[axis] ? b : a, axis);
    // The common places repeat after this many coarse steps, so the first is among so many.
    const Index period = fine.step / std::gcd(coarse.step, fine.step);
    const Index end = std::min(last_place(coarse), last_place(fine));
    Index first = coarse.start + round_up(std::max<Index>(fine.start - coarse.start, 0), coarse.step);
    for (Index tries = 1; first <= end && (first - fine.start) % fine.step != 0; first += coarse.step) {
      if (tries++ == period) return std::nullopt;
    }
    if (first > end) return std::nullopt;
    add_axis(both, first, end, saturated_product({coarse.step, period}));
  }
  return both;
}

bool holds_all_of(const Hyperslab& outer, const Hyperslab& inner) {
  const std::optional<Hyperslab> both = intersection(outer, inner);
  return both && both->count == inner.count;
}

Hyperslab relative_to(const Hyperslab& outer, Hyperslab inner) {
  for (std::size_t axis = 0; axis < inner.start.size(); ++axis) {
    inner.start[axis] = (inner.start[axis] - outer.start[axis]) / outer.step[axis];
    if (inner.count[axis] > 1) inner.step[axis] /= outer.step[axis];
  }
  return inner;
}

Array seen_through(Array array, const Hyperslab& places, const ops::View& view) {
  const ops::View own = array.view;
  array.view = {view.shape, own.origin, std::vector(view.shape.size(), Shape(own.origin.size()))};
  for (std::size_t middle = 0; middle < own.shape.size(); ++middle) {
    const Index step = places.step[middle];
    for (std::size_t from = 0; from < own.origin.size(); ++from) {
      array.view.origin[from] +=
          (view.origin[middle] - places.start[middle]) / step * own.steps[middle][from];
      for (std::size_t axis = 0; axis < view.shape.size(); ++axis)
        array.view.steps[axis][from] += view.steps[axis][middle] / step * own.steps[middle][from];
    }
  }
  return array;
}

}  // namespace crunch::language
