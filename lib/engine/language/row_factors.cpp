#include "engine/language/row_factors.hpp"

#include <ranges>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/matrix_product.hpp"
#include "engine/language/orthogonal_factors.hpp"
#include "engine/ops/algebra/qr.hpp"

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

/// Q and R of matrices that are taken whole.
std::vector<Array> whole_factors(const Array& a, const ops::QrSettings& settings) {
  Builder& builder = *a.builder;
  return builder.call("qr", ops::make_qr(builder.value_of(a), settings, builder.messages), {a});
}

/// It has no units, and only its batch axes keep their names.
Array plain_rows(const Array& matrices, Index first, Index count) {
  const Array rows = sliced(matrices, matrices.rank() - 2, {first, count});
  return with_matrix_axes(rows, rows, {}, {}).in_units("");
}

// This tree is that of crunch/tall/row_blocks.hpp, but a level keeps the Q of its blocks as matrices. Its
// head also takes the few rows that are left over from equal blocks.
ThinFactors explicit_factors(const Array& a, bool can_fail) {
  constexpr Index most_block_rows = 2048;
  const Index rows = a.extent(-2);
  const Index n = a.extent(-1);
  if (rows <= 2 * most_block_rows) {
    const std::vector<Array> root = whole_factors(a, {.can_fail = can_fail});
    return {root[1], [q = root[0]](const std::optional<Array>& c) {
              return c ? product(plain_rows(q, 0, q.extent(-2)), *c) : q;
            }};
  }
  const Index count = ceil_div(rows - n, most_block_rows);
  const Index height = (rows - n) / count;
  const Index head = rows - count * height;
  const std::vector<Array> blocks = whole_factors(tops_by_block(plain_rows(a, head, count * height), height),
                                                  {.is_positive = true, .can_fail = false});
  const ThinFactors above = explicit_factors(
      concatenated(*a.builder, {plain_rows(a, 0, head), stacked_tops(blocks[1])}, -2), can_fail);
  return {above.r, [=](const std::optional<Array>& c) {
            const Array top = above.times(c);
            const Array body = product(blocks[0], tops_by_block(plain_rows(top, head, count * n), n));
            return concatenated(*a.builder, {plain_rows(top, 0, head), stacked_tops(body)}, -2);
          }};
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

ThinFactors thin_factors(const Array& a, bool can_fail) {
  const Index n = a.extent(-1);
  if (!ops::prefers_explicit_q(n)) {
    const RowFactors tree("qr", a, can_fail);
    return {tree.r(), [tree](const std::optional<Array>& c) { return tree.times(c); }};
  }
  const ThinFactors tree = explicit_factors(a, can_fail);
  // A product's kernel follows from its shape. So `c` is made square, and a column has the same bits among
  // few.
  return {tree.r, [=](const std::optional<Array>& c) {
            if (!c) return tree.times(c);
            const int last = c->rank() - 1;
            const Array square = padded(plain_rows(*c, 0, n), last, 0, n - c->extent(-1));
            return sliced(tree.times(square), last, {0, c->extent(-1)});
          }};
}

}  // namespace crunch::language
