#include "crunch/tall/row_tree.hpp"

#include "crunch/core/error.hpp"
#include "crunch/team/detail/elementwise.hpp"
#include "crunch/team/work_space.hpp"

namespace crunch {

namespace {

template <class T>
Strided<T> items_in(const Buffer<T>& buffer, Shape batch, const Shape& item) {
  batch.insert(batch.end(), item.begin(), item.end());
  require_reserved(std::cmp_less_equal(element_count(batch), buffer.size()));
  return dense(buffer.data(), std::move(batch));
}

template <class T>
struct FollowDiagonal {
  T* elements;
  const T* diagonal;
  bool spares_diagonal;

  CRUNCH_INLINE void operator()(const Offsets<2>& at) const {
    T* const element = elements + at[0];
    if (scalar_cast<Real<T>>(diagonal[at[1]]) < 0 && !(spares_diagonal && element == diagonal + at[1]))
      *element = T{} - *element;
  }
};

}  // namespace

template <class T>
Reflectors<T> RowTree<T>::Level::reflectors(const Shape& batch, const Spared& spared) const {
  const RowBlocks& blocks = householder.blocks();
  return {items_in(vectors, batch, {blocks.count(), blocks.columns, blocks.pitch()}),
          items_in(taus, batch, {blocks.count(), blocks.columns}), spared};
}

template <class T>
Strided<T> RowTree<T>::Level::tops_by_block(const Shape& batch) const {
  const RowBlocks& blocks = householder.blocks();
  return items_in(tops, batch, {blocks.count(), blocks.columns, blocks.columns});
}

template <class T>
Strided<T> RowTree<T>::Level::stacked_tops(const Shape& batch) const {
  return items_in(tops, batch, {householder.blocks().stacked_rows(), householder.blocks().columns});
}

template <class T>
RowTree<T>::RowTree(Index rows, Index columns, const Machine& machine) {
  while (levels_.empty() || !levels_.back().householder.blocks().is_root()) {
    const RowBlocks blocks = RowBlocks::of(rows, columns, machine.is_cpu);
    levels_.push_back({Householder<T>(blocks, columns, machine)});
    rows = blocks.stacked_rows();
  }
}

template <class T>
Index RowTree<T>::bytes(Index items) const {
  Index total = 0;
  for (const Level& level : levels_) {
    const RowBlocks& blocks = level.householder.blocks();
    const Index per_row = blocks.pitch() + 1 + (blocks.is_root() ? 0 : blocks.columns);
    total += items * blocks.stacked_rows() * per_row * Index{sizeof(T)} +
             level.householder.bytes(items * blocks.count());
  }
  return total;
}

template <class T>
void RowTree<T>::reserve(const ExecutionSpace& space, Index items) {
  for (Level& level : levels_) {
    const RowBlocks& blocks = level.householder.blocks();
    const Index rows = items * blocks.stacked_rows();
    level.householder.reserve(space, items * blocks.count());
    level.vectors = allocate_work<T>(space, "crunch::row_tree::vectors", rows * blocks.pitch());
    level.taus = allocate_work<T>(space, "crunch::row_tree::taus", rows);
    if (!blocks.is_root())
      level.tops = allocate_work<T>(space, "crunch::row_tree::tops", rows * blocks.columns);
  }
}

template <class T>
void RowTree<T>::factor(const ExecutionSpace& space, const Strided<const T>& a, const Strided<T>& r,
                        const Strided<Outcome>& outcomes, const Spared& spared) const {
  const Shape batch = batch_shape(a.shape, 2);
  for (std::size_t k = 0; k < levels_.size(); ++k) {
    const Level& level = levels_[k];
    level.householder.factor(space, {k == 0 ? a : levels_[k - 1].stacked_tops(batch).as_const()},
                             level.reflectors(batch, spared),
                             k + 1 == levels_.size() ? as_only_block(r) : level.tops_by_block(batch));
  }
  const Level& root = levels_.back();
  if (outcomes.data != nullptr) root.householder.judge(space, root.reflectors(batch), r, outcomes);
}

template <class T>
void RowTree<T>::expand(const ExecutionSpace& space, const Strided<const T>& c, const Strided<T>& product,
                        const Spared& spared) const {
  const Shape batch = batch_shape(product.shape, 2);
  for (std::size_t k = levels_.size(); k-- > 0;) {
    const Level& level = levels_[k];
    level.householder.expand(
        space, level.reflectors(batch, spared),
        k + 1 == levels_.size() ? as_only_block(c) : level.tops_by_block(batch).as_const(),
        {k == 0 ? product : levels_[k - 1].stacked_tops(batch)});
  }
}

template <class T>
void make_diagonal_positive(const ExecutionSpace& space, const Strided<T>& q, const Strided<T>& r) {
  Strided<T> diagonal = r;
  diagonal.shape.end()[-2] = 1;
  diagonal.strides.back() += std::exchange(diagonal.strides.end()[-2], 0);
  const auto follow = [&](const Strided<T>& columns, bool spares_diagonal) {
    launch_elementwise(
        "crunch::row_tree::signs", space,
        BatchAxes<2>(columns.shape, {columns.strides, diagonal.strides}).follow(columns.strides),
        FollowDiagonal<T>{columns.data, r.data, spares_diagonal});
  };
  follow(q, false);
  follow(r.transposed(), true);
  follow(diagonal, false);
}

template class RowTree<f32>;
template class RowTree<f64>;
template class RowTree<c64>;
template class RowTree<c128>;
template void make_diagonal_positive(const ExecutionSpace&, const Strided<f32>&, const Strided<f32>&);
template void make_diagonal_positive(const ExecutionSpace&, const Strided<f64>&, const Strided<f64>&);
template void make_diagonal_positive(const ExecutionSpace&, const Strided<c64>&, const Strided<c64>&);
template void make_diagonal_positive(const ExecutionSpace&, const Strided<c128>&, const Strided<c128>&);

}  // namespace crunch
