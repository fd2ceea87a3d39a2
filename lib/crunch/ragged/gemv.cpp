#include <bit>

#include "crunch/blas/scaling.hpp"
#include "crunch/blas/team_gemv.hpp"
#include "crunch/ragged/dense_copies.hpp"
#include "crunch/ragged/pooled_matrix.hpp"
#include "crunch/ragged/ragged.hpp"
#include "crunch/team/coordinates.hpp"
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

/// A size class is a number of tiles of rows, rounded up to a power of two.
template <class T>
class RaggedGemv final : public RaggedKernel {
 public:
  RaggedGemv(const GemvOptions& options, const Machine& machine)
      : RaggedKernel({options.columns * Index{sizeof(T)}, sizeof(T)}),
        options_(options),
        machine_(machine),
        plan_(plan_gemv({.rows = Index{1} << 20,
                         .columns = options.columns,
                         .element_bytes = sizeof(T),
                         .conjugate = options.conjugate,
                         .policy = options.policy},
                        machine)) {}

  [[nodiscard]] Index result_size(Index rows) const override { return rows; }
  [[nodiscard]] Index size_class(Index rows) const override {
    return static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(ceil_div(rows, plan_.team.rows))));
  }

  [[nodiscard]] Index work_bytes(Index pool_bytes, Index longest) const override {
    if (is_pooled()) return 0;
    const DenseRoom room(pool_bytes, longest * sizes().row_bytes, machine_);
    // The work space of a product is in proportion to its rows.
    return room.bytes() + dense_gemv(room.bytes() / std::max<Index>(sizes().row_bytes, 1)).bytes(1);
  }

  void reserve(const ExecutionSpace& space, Index pool_bytes, Index longest) override {
    if (is_pooled()) return;
    room_ = DenseRoom(pool_bytes, longest * sizes().row_bytes, machine_);
    room_.reserve(space);
  }

  void run(const ExecutionSpace& space, const ItemList& items) override {
    if (is_pooled()) return run_pooled(space, items);
    room_.for_each(space, items, sizes().row_bytes, [&](const RaggedItem& item, const void* values) {
      run_dense(space, item, static_cast<const T*>(values));
    });
  }

  [[nodiscard]] std::string describe() const override {
    return "block pool, " + (is_pooled() ? plan_.describe() : dense_gemv(plan_.team.rows).describe());
  }

 private:
  /// A CPU's kernel, rows of several blocks of columns and products in double need the item in one piece.
  [[nodiscard]] bool is_pooled() const {
    return !machine_.vectorised && options_.columns <= plan_.team.columns &&
           !needs_double<T>(options_.alpha, options_.beta);
  }

  [[nodiscard]] Gemv<T> dense_gemv(Index rows) const {
    GemvOptions options = options_;
    options.rows = rows;
    options.by_rows = true;
    return Gemv<T>(options, machine_);
  }

  void run_dense(const ExecutionSpace& space, const RaggedItem& item, const T* matrix) const {
    if (item.rows == 0) return;
    Gemv<T> gemv = dense_gemv(item.rows);
    if (gemv.bytes(1) > 0) gemv.reserve(space, 1);
    gemv(space, dense(matrix, {item.rows, options_.columns}),
         dense(static_cast<const T*>(item.vector), {options_.columns}),
         dense(static_cast<const T*>(item.addend), {item.rows}),
         dense(static_cast<T*>(item.result), {item.rows}));
    wait_for(space);
  }

  void run_pooled(const ExecutionSpace& space, const ItemList& items) const {
    for (const Batch<2>& teams : coordinates<2>({items.size(), items.size_class}).batches()) {
      const PooledGemvKernel<T> kernel{plan_,
                                       items.pool,
                                       items.on_device,
                                       static_cast<int>(options_.columns),
                                       {options_.alpha, options_.beta, nullptr},
                                       options_.beta != c128{},
                                       teams};
      launch_teams("crunch::ragged::gemv", space,
                   {teams.count, plan_.lanes, plan_.scratch_bytes, machine_.lane_order}, kernel);
    }
  }

  GemvOptions options_;
  Machine machine_;
  GemvPlan plan_;
  DenseRoom room_;
};

}  // namespace

template <class T>
RaggedQueue ragged_gemv(const GemvOptions& options, const Machine& machine) {
  return {std::make_unique<RaggedGemv<T>>(options, machine), machine};
}

template RaggedQueue ragged_gemv<f32>(const GemvOptions&, const Machine&);
template RaggedQueue ragged_gemv<f64>(const GemvOptions&, const Machine&);
template RaggedQueue ragged_gemv<c64>(const GemvOptions&, const Machine&);
template RaggedQueue ragged_gemv<c128>(const GemvOptions&, const Machine&);

}  // namespace crunch
