#include "files/hdf5/hyperslabs.hpp"

#include <algorithm>
#include <numeric>

#include "base/sys/strided_copy.hpp"

namespace crunch::h5 {
namespace {

/// A hyperslab along one axis.
struct Run {
  Index start = 0;
  Index count = 0;
  Index step = 1;

  [[nodiscard]] Index last() const { return start + (count - 1) * step; }
};

Run along(const Hyperslab& hyperslab, std::size_t axis) {
  return {hyperslab.start[axis], hyperslab.count[axis], hyperslab.step[axis]};
}

/// Common elements recur with the least common multiple of the steps, so one such period of the coarser run
/// holds the first, if there is any.
Run common(Run coarse, Run fine) {
  if (coarse.step < fine.step) std::swap(coarse, fine);
  const Index last = std::min(coarse.last(), fine.last());
  Index first = coarse.start + round_up(std::max<Index>(fine.start - coarse.start, 0), coarse.step);
  if (first > last) return {};
  const Index period = fine.step / std::gcd(coarse.step, fine.step);
  for (Index i = 0; i < period && first <= last; ++i, first += coarse.step) {
    if ((first - fine.start) % fine.step != 0) continue;
    const Index count = (last - first) / coarse.step / period + 1;
    return {first, count, count > 1 ? period * coarse.step : 1};
  }
  return {};
}

}  // namespace

bool meet(const Hyperslab& a, const Hyperslab& b) {
  for (std::size_t axis = 0; axis < a.count.size(); ++axis) {
    if (common(along(a, axis), along(b, axis)).count == 0) return false;
  }
  return true;
}

Hyperslab intersection(const Hyperslab& a, const Hyperslab& b) {
  Hyperslab both = a;
  for (std::size_t axis = 0; axis < a.count.size(); ++axis) {
    const Run run = common(along(a, axis), along(b, axis));
    both.start[axis] = run.start;
    both.count[axis] = run.count;
    both.step[axis] = run.step;
  }
  return both;
}

Hyperslab within(const Hyperslab& inner, const Hyperslab& outer) {
  Hyperslab places = inner;
  for (std::size_t axis = 0; axis < inner.count.size(); ++axis) {
    places.start[axis] =
        inner.count[axis] > 0 ? (inner.start[axis] - outer.start[axis]) / outer.step[axis] : 0;
    places.step[axis] = inner.count[axis] > 1 ? inner.step[axis] / outer.step[axis] : 1;
  }
  return places;
}

Hyperslab outer_axes(Hyperslab hyperslab, std::size_t rank) {
  for (Shape* numbers : {&hyperslab.start, &hyperslab.count, &hyperslab.step}) numbers->resize(rank);
  return hyperslab;
}

ChunksMet::ChunksMet(Hyperslab hyperslab, Shape chunk)
    : hyperslab_(std::move(hyperslab)), chunk_(std::move(chunk)) {
  // With a step longer than a chunk, each selected element has a chunk of its own.
  for (std::size_t axis = 0; axis < chunk_.size(); ++axis) {
    const Run run = along(hyperslab_, axis);
    counts_.push_back(std::min(run.count, run.last() / chunk_[axis] - run.start / chunk_[axis] + 1));
  }
}

Region ChunksMet::operator[](Index number) const {
  Shape origin = unravel(number, counts_);
  for (std::size_t axis = 0; axis < chunk_.size(); ++axis) {
    const Index inside =
        hyperslab_.start[axis] + origin[axis] * std::max(hyperslab_.step[axis], chunk_[axis]);
    origin[axis] = inside - inside % chunk_[axis];
  }
  return {origin, chunk_};
}

Request Request::narrowed(const Hyperslab& bounds) const {
  Request share{intersection(hyperslab, bounds), intersection(fresh, bounds), out, strides};
  const Hyperslab places = within(share.hyperslab, hyperslab);
  share.out += offset_of(places.start, strides);
  for (std::size_t axis = 0; axis < strides.size(); ++axis) share.strides[axis] *= places.step[axis];
  return share;
}

bool Request::is_dense(Index element_bytes) const {
  for (auto axis = std::ssize(strides) - 1; axis >= 0; --axis) {
    if (hyperslab.count[axis] > 1 && strides[axis] != element_bytes) return false;
    element_bytes *= hyperslab.count[axis];
  }
  return true;
}

void Request::fill(const std::vector<std::byte>& element) const {
  sys::strided_copy(element.data(), Shape(strides.size(), 0), out, strides, hyperslab.count,
                    std::ssize(element));
}

}  // namespace crunch::h5
