#include "crunch/blas/detail/scaling.hpp"
#include "crunch/blas/team_gemv.hpp"
#include "crunch/ragged/gpu/pooled_matrix.hpp"
#include "crunch/ragged/gpu/products.hpp"
#include "crunch/team/detail/batch.hpp"
#include "crunch/team/launch.hpp"

namespace crunch {
namespace {

/// The offsets are an item, and a tile of its rows, which may lie past its end.
template <class T>
struct PooledGemvKernel {
  static constexpr int max_lanes = gemv_max_lanes;
  static constexpr int registers = 128;

  GemvPlan plan;
  PoolView pool;
  const RaggedItem* items;
  int columns;
  Scaling<T> scaling;
  bool reads_addend;
  Batch<2> teams;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const Offsets<2> at = teams(lanes.team().rank);
    const RaggedItem& item = items[at[0]];
    const Index first_row = at[1] * plan.team.rows;
    if (first_row >= item.rows) return;
    const GemvSize size{1, static_cast<int>(std::min<Index>(plan.team.rows, item.rows - first_row)), columns};
    const PooledBatchOfOne<T> a{{pool.item(item.handle), columns, first_row * columns}};
    const StridedView<const T, 2> x{static_cast<const T*>(item.vector), {0, {0, 1}}};
    Scaling<T> own = scaling;
    own.addend = reads_addend ? static_cast<const T*>(item.addend) : nullptr;
    const auto store = [&](int /*item*/, int row, const T& sum) CRUNCH_INLINED {
      static_cast<T*>(item.result)[first_row + row] = own(sum, first_row + row);
    };
    team_gemv(lanes, plan, size, a, x, store, scratch);
  }
};

}  // namespace

template <class T>
void launch_pooled_gemv(const ExecutionSpace& space, const Machine& machine, const GemvOptions& options,
                        const GemvPlan& plan, const ItemList& items) {
  for (const Batch<2>& teams : coordinates<2>({items.size(), items.size_class}).batches()) {
    const PooledGemvKernel<T> kernel{plan,
                                     items.pool,
                                     items.on_device,
                                     static_cast<int>(options.columns),
                                     {options.alpha, options.beta, nullptr},
                                     options.beta != c128{},
                                     teams};
    launch_teams("crunch::ragged::gemv", space,
                 {teams.count, plan.lanes, plan.scratch_bytes, machine.lane_order}, kernel);
  }
}

template void launch_pooled_gemv<f32>(const ExecutionSpace&, const Machine&, const GemvOptions&,
                                      const GemvPlan&, const ItemList&);
template void launch_pooled_gemv<f64>(const ExecutionSpace&, const Machine&, const GemvOptions&,
                                      const GemvPlan&, const ItemList&);
template void launch_pooled_gemv<c64>(const ExecutionSpace&, const Machine&, const GemvOptions&,
                                      const GemvPlan&, const ItemList&);
template void launch_pooled_gemv<c128>(const ExecutionSpace&, const Machine&, const GemvOptions&,
                                       const GemvPlan&, const ItemList&);

}  // namespace crunch
