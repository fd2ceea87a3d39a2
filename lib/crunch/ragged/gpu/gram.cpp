#include "crunch/blas/detail/gram_finish.hpp"
#include "crunch/blas/team_gram.hpp"
#include "crunch/ragged/gpu/pooled_matrix.hpp"
#include "crunch/ragged/gpu/products.hpp"
#include "crunch/team/detail/batch.hpp"
#include "crunch/team/detail/elementwise.hpp"

namespace crunch {
namespace {

template <class T>
struct Operands {
  PoolView pool;
  const RaggedItem* items;
  int columns;
  Conjugate conjugate;
  detail::GramFinish<T> finish;
  bool reads_addend;
  /// `[item][block][lower triangle]`. Null if the items are one block.
  Wide<T>* sums;
  Index blocks;

  [[nodiscard]] CRUNCH_INLINE Wide<T>& sum(Index item, Index block, int element) const {
    return sums[(item * blocks + block) * triangle_size<Index>(columns) + element];
  }

  CRUNCH_INLINE void store(const RaggedItem& item, int i, int j, const Wide<T>& total) const {
    detail::GramFinish<T> own = finish;
    own.out = static_cast<T*>(item.result);
    own.scaling.addend = reads_addend ? static_cast<const T*>(item.addend) : nullptr;
    own(0, 0, i, j, scalar_cast<T>(total));
  }
};

/// The offsets are an item, a block of its rows and a pair of tiles.
template <class T, class Micro>
struct PooledGramKernel {
  static constexpr int max_lanes = max_team_lanes;
  static constexpr int registers = Micro::registers;

  GramPlan plan;
  Operands<T> operands;
  Batch<3> teams;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const Offsets<3> at = teams(lanes.team().rank);
    const RaggedItem& item = operands.items[at[0]];
    const Index first_row = at[1] * gram_block_rows;
    const GramPart part{static_cast<int>(std::min(Index{gram_block_rows}, item.rows - first_row)),
                        operands.columns, triangle_place(static_cast<int>(at[2])), operands.conjugate};
    const PooledMatrix<T> a{operands.pool.item(item.handle), operands.columns, first_row * operands.columns};
    const auto store = [&](int i, int j, const Wide<T>& sum) CRUNCH_INLINED {
      if (operands.sums != nullptr) {
        operands.sum(at[0], at[1], triangle_size(i) + j) = sum;
      } else {
        operands.store(item, i, j, sum);
      }
    };
    team_gram<Micro>(lanes, plan, part, a, store, scratch);
  }
};

/// The offsets are an item, and an element of its lower triangle.
template <class T>
struct AddBlocks {
  Operands<T> operands;

  CRUNCH_INLINE void operator()(const Offsets<2>& at) const {
    const auto element = static_cast<int>(at[1]);
    Wide<T> open[max_sum_levels];
    Wide<T> total{};
    for (Index block = 0; block < operands.blocks; ++block)
      total = add_block(open, block, operands.blocks, operands.sum(at[0], block, element));
    const Point<2> place = triangle_place(element);
    operands.store(operands.items[at[0]], place[0], place[1], total);
  }
};

}  // namespace

template <class T>
void launch_pooled_gram(const ExecutionSpace& space, const Machine& machine, const GramOptions& options,
                        const GramPlan& plan, const ItemList& items, Wide<T>* sums) {
  const Index n = options.columns;
  const detail::GramFinish<T> finish{{options.alpha, options.beta, nullptr},
                                     options.triangle,
                                     options.conjugate != Conjugate::none,
                                     nullptr,
                                     {n, 1},
                                     {n, 1}};
  const Operands<T> operands{items.pool,
                             items.on_device,
                             static_cast<int>(n),
                             options.conjugate,
                             finish,
                             options.beta != c128{},
                             items.size_class > 1 ? sums : nullptr,
                             items.size_class};
  const BatchAxes<3> teams = coordinates<3>({items.size(), items.size_class, triangle_size(plan.tiles)});
  with_micro_kernel<T>(plan, [&]<class Micro>(Micro) {
    for (const Batch<3>& batch : teams.batches()) {
      launch_teams("crunch::ragged::gram", space,
                   {batch.count, plan.lanes, plan.scratch_bytes, machine.lane_order},
                   PooledGramKernel<T, Micro>{plan, operands, batch});
    }
  });
  if (operands.sums == nullptr) return;
  launch_elementwise("crunch::ragged::add_blocks", space, coordinates<2>({items.size(), triangle_size(n)}),
                     AddBlocks<T>{operands});
}

template void launch_pooled_gram<f32>(const ExecutionSpace&, const Machine&, const GramOptions&,
                                      const GramPlan&, const ItemList&, Wide<f32>*);
template void launch_pooled_gram<f64>(const ExecutionSpace&, const Machine&, const GramOptions&,
                                      const GramPlan&, const ItemList&, Wide<f64>*);
template void launch_pooled_gram<c64>(const ExecutionSpace&, const Machine&, const GramOptions&,
                                      const GramPlan&, const ItemList&, Wide<c64>*);
template void launch_pooled_gram<c128>(const ExecutionSpace&, const Machine&, const GramOptions&,
                                       const GramPlan&, const ItemList&, Wide<c128>*);

}  // namespace crunch
