#include "engine/graph/runs.hpp"

#include <algorithm>
#include <string_view>

namespace crunch::graph {

Range boxed(Range flat, const Shape& shape) {
  if (flat.count == 0 || shape.size() == 1) return flat;
  const Index last = flat.start + flat.count - 1;
  Index stride = element_count(shape);
  for (const Index extent : shape) {
    stride /= extent;
    if (flat.start / stride != last / stride) break;
  }
  const Index start = flat.start / stride * stride;
  return {start, round_up(last + 1, stride) - start};
}

std::string digest_of_bytes(const void* bytes, std::size_t count) {
  return std::to_string(std::hash<std::string_view>()({static_cast<const char*>(bytes), count}));
}

Runs::Runs(std::vector<Range> runs, Shape shape)
    : runs_(std::move(runs)),
      shape_(std::move(shape)),
      strides_(dense_strides(shape_)),
      most_of_one_(shape_.size()),
      digest_(digest_of_bytes(runs_.data(), runs_.size() * sizeof(Range))) {
  are_in_order_ = std::ranges::adjacent_find(runs_, [](Range one, Range next) {
                    return next.start < one.start || next.start + next.count < one.start + one.count;
                  }) == runs_.end();
  Range so_far;
  for (const Range run : runs_) {
    if (!are_in_order_) around_first_.push_back(so_far = so_far.around(run));
    for (int axis = 0; axis < std::ssize(shape_); ++axis)
      most_of_one_[axis] = std::max(most_of_one_[axis], projected(axis, run).count);
  }
  are_dense_ = are_in_order_ && 2 * elements({0, size()}) >= around({0, size()}).count;
}

Range Runs::around(Range places) const {
  if (places.count == 0)
    return {places.start < size() ? runs_[places.start].start : runs_.back().start + runs_.back().count, 0};
  const Index last = places.start + places.count - 1;
  Range all = runs_[places.start];
  if (are_in_order_) {
    all.count = runs_[last].start + runs_[last].count - all.start;
  } else if (places.start == 0) {
    all = around_first_[last];
  } else {
    for (Index place = places.start + 1; place <= last; ++place) all = all.around(runs_[place]);
  }
  return boxed(all, shape_);
}

Range Runs::projected(int axis, Range flat) const {
  if (shape_.size() == 1) return flat;
  return {flat.start / strides_[axis] % shape_[axis],
          std::min(ceil_div(flat.count, strides_[axis]), shape_[axis])};
}

Range Runs::along(int axis, Range places) const { return projected(axis, around(places)); }

Index Runs::most(int axis, Index count) const {
  if (count <= 1) return count * most_of_one_[axis];
  const Index of_all = along(axis, {0, size()}).count;
  // Several runs may lie across the end of a row, and their box then has whole rows.
  if (!are_dense_ || axis > 0 || count >= size()) return of_all;
  Index longest = 0;
  for (Index first = 0, last = count - 1; last < size(); ++first, ++last)
    longest = std::max(longest, runs_[last].start + runs_[last].count - runs_[first].start);
  return std::min(of_all, shape_.size() == 1 ? longest : ceil_div(longest, strides_[0]) + 1);
}

Index Runs::elements(Range places) const {
  Index sum = 0;
  for (Index place = places.start; place < places.start + places.count; ++place) sum += runs_[place].count;
  return sum;
}

}  // namespace crunch::graph
