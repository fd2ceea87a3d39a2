#include "engine/language/row_factors.hpp"

#include <ranges>

#include "engine/language/array_manipulation.hpp"

namespace crunch::language {
namespace {

/// From `[..., block, n, columns]` to `[..., block * n, columns]`.
Array stacked_tops(const Array& tops) {
  Shape shape(tops.shape().begin(), tops.shape().end() - 3);
  shape.insert(shape.end(), {-1, tops.extent(-1)});
  return reshaped(tops, shape);
}

Array tops_by_block(const Array& stacked, Index n) {
  Shape shape(stacked.shape().begin(), stacked.shape().end() - 2);
  shape.insert(shape.end(), {-1, n, stacked.extent(-1)});
  return reshaped(stacked, shape);
}

}  // namespace

bool is_long(Index rows, Index columns) {
  constexpr Index most_whole_elements = Index{1} << 17;
  const auto [shorter, longer] = std::minmax(rows, columns);
  return longer > std::max<Index>(4 * shorter, 1024) && longer * shorter > most_whole_elements;
}

ops::ReflectorValues RowFactors::Level::values() const {
  return {rows, vectors.builder->value_of(vectors), vectors.builder->value_of(taus)};
}

RowFactors::RowFactors(std::string name, const Array& a, bool can_fail) : name_(std::move(name)), r_(a) {
  Builder& builder = *a.builder;
  for (bool is_root = false; !is_root;) {
    const std::vector<Array> results =
        builder.call(name_, ops::make_reflectors(builder.value_of(r_), can_fail), {r_});
    levels_.push_back({r_.extent(-2), results[1], results[2]});
    is_root = results[0].rank() == a.rank();
    r_ = is_root ? results[0] : stacked_tops(results[0]);
  }
}

Array RowFactors::expanded_by(const Level& level, const std::optional<Array>& top) const {
  Builder& builder = *r_.builder;
  std::vector<Array> operands{level.vectors, level.taus};
  std::optional<graph::Value> value;
  if (top) value = builder.value_of(operands.emplace_back(*top));
  return builder.call(name_ + " (Q)", ops::make_expansion(level.values(), value), operands)[0];
}

Array RowFactors::below_root(Array rows) const {
  for (const Level& level : levels_ | std::views::reverse | std::views::drop(1))
    rows = expanded_by(level, tops_by_block(rows, r_.extent(-1)));
  return rows;
}

Array RowFactors::times(const std::optional<Array>& c) const {
  return below_root(expanded_by(levels_.back(), c));
}

Array RowFactors::adjoint_times(Array b) const {
  Builder& builder = *r_.builder;
  for (const Level& level : levels_) {
    b = builder.call(name_ + " (Q^H)", ops::make_projection(level.values(), builder.value_of(b)),
                     {level.vectors, level.taus, b})[0];
    if (&level != &levels_.back()) b = stacked_tops(b);
  }
  return b;
}

Array RowFactors::vectors() const {
  const Level& root = levels_.back();
  return below_root(swapped_axes(sliced(root.vectors, root.vectors.rank() - 1, {0, root.rows}), -1, -2));
}

}  // namespace crunch::language
