#include "crunch/blas/detail/gram_finish.hpp"
#include "crunch/blas/team_gram.hpp"
#include "crunch/ragged/dense_copies.hpp"
#include "crunch/ragged/pooled_matrix.hpp"
#include "crunch/ragged/ragged.hpp"
#include "crunch/team/coordinates.hpp"
#include "crunch/team/elementwise.hpp"
#include "crunch/team/parts.hpp"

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

/// A size class is a number of blocks of rows.
template <class T>
class RaggedGram final : public RaggedKernel {
 public:
  RaggedGram(const GramOptions& options, const Machine& machine)
      : RaggedKernel({options.columns * Index{sizeof(T)}, sizeof(T)}),
        options_(options),
        machine_(machine),
        plan_(plan_gram({gram_block_rows, options.columns, sizeof(Real<T>), is_complex<T>}, machine)) {}

  [[nodiscard]] Index result_size(Index /*rows*/) const override {
    return options_.columns * options_.columns;
  }
  [[nodiscard]] Index size_class(Index rows) const override {
    return std::max<Index>(ceil_div(rows, gram_block_rows), 1);
  }

  [[nodiscard]] Index work_bytes(Index pool_bytes, Index longest) const override {
    if (is_pooled()) return sum_count(pool_bytes, longest) * Index{sizeof(Wide<T>)};
    const DenseRoom room(pool_bytes, longest * sizes().row_bytes, machine_);
    const Index thread_rows = std::min(longest, room.thread_bytes() / std::max<Index>(sizes().row_bytes, 1));
    return room.bytes() + std::max(dense_gram(longest).bytes(1, longest),
                                   machine_.threads * dense_gram(thread_rows).bytes(1, thread_rows));
  }

  void reserve(const ExecutionSpace& space, Index pool_bytes, Index longest) override {
    if (is_pooled()) {
      sums_ = allocate<Wide<T>>(space, "crunch::ragged::sums", sum_count(pool_bytes, longest));
    } else {
      room_ = DenseRoom(pool_bytes, longest * sizes().row_bytes, machine_);
      room_.reserve(space);
    }
  }

  void run(const ExecutionSpace& space, const ItemList& items) override {
    if (options_.columns == 0) return;
    if (!is_pooled()) {
      return room_.for_each(space, items, sizes().row_bytes, [&](const RaggedItem& item, const void* values) {
        run_dense(space, item, static_cast<const T*>(values));
      });
    }
    const Index item_sums = items.size_class * triangle_size(options_.columns);
    const Index at_once = items.size_class > 1 ? static_cast<Index>(sums_.size()) / item_sums : items.size();
    for (Index first = 0; first < items.size(); first += at_once)
      run_pooled(space, items.part(first, at_once));
  }

  [[nodiscard]] std::string describe() const override {
    return "block pool, " + (is_pooled() ? plan_.describe() : dense_gram(gram_block_rows).describe());
  }

 private:
  /// A CPU's kernel, and products in double, want rows that don't break at a block's end.
  [[nodiscard]] bool is_pooled() const {
    return !machine_.vectorised && !needs_double<T>(options_.alpha, options_.beta);
  }

  [[nodiscard]] Index sum_count(Index pool_bytes, Index longest) const {
    if (size_class(longest) == 1) return 0;
    return std::max(size_class(longest) * triangle_size(options_.columns),
                    pool_bytes / (32 * Index{sizeof(Wide<T>)}));
  }

  [[nodiscard]] Gram<T> dense_gram(Index rows) const {
    GramOptions options = options_;
    options.rows = rows;
    return Gram<T>(options, machine_);
  }

  void run_dense(const ExecutionSpace& space, const RaggedItem& item, const T* matrix) const {
    const Shape square{options_.columns, options_.columns};
    Gram<T> gram = dense_gram(item.rows);
    if (item.rows > gram_block_rows) gram.reserve(space, 1, item.rows);
    gram(space, dense(matrix, {item.rows, options_.columns}), 0,
         dense(static_cast<const T*>(item.addend), square), dense(static_cast<T*>(item.result), square));
    wait_for(space);
  }

  void run_pooled(const ExecutionSpace& space, const ItemList& items) const {
    const Index n = options_.columns;
    const detail::GramFinish<T> finish{{options_.alpha, options_.beta, nullptr},
                                       options_.triangle,
                                       options_.conjugate != Conjugate::none,
                                       nullptr,
                                       {n, 1},
                                       {n, 1}};
    const Operands<T> operands{items.pool,
                               items.on_device,
                               static_cast<int>(n),
                               options_.conjugate,
                               finish,
                               options_.beta != c128{},
                               items.size_class > 1 ? sums_.data() : nullptr,
                               items.size_class};
    const BatchAxes<3> teams = coordinates<3>({items.size(), items.size_class, triangle_size(plan_.tiles)});
    with_micro_kernel<T>(plan_, [&]<class Micro>(Micro) {
      for (const Batch<3>& batch : teams.batches()) {
        launch_teams("crunch::ragged::gram", space,
                     {batch.count, plan_.lanes, plan_.scratch_bytes, machine_.lane_order},
                     PooledGramKernel<T, Micro>{plan_, operands, batch});
      }
    });
    if (operands.sums == nullptr) return;
    launch_elementwise("crunch::ragged::add_blocks", space, coordinates<2>({items.size(), triangle_size(n)}),
                       AddBlocks<T>{operands});
  }

  GramOptions options_;
  Machine machine_;
  GramPlan plan_;
  DenseRoom room_;
  Buffer<Wide<T>> sums_;
};

}  // namespace

template <class T>
RaggedQueue ragged_gram(const GramOptions& options, const Machine& machine) {
  return {std::make_unique<RaggedGram<T>>(options, machine), machine};
}

#if CRUNCH_IN_PART(0)
template RaggedQueue ragged_gram<f32>(const GramOptions&, const Machine&);
template RaggedQueue ragged_gram<c64>(const GramOptions&, const Machine&);
#endif
#if CRUNCH_IN_PART(1)
template RaggedQueue ragged_gram<f64>(const GramOptions&, const Machine&);
template RaggedQueue ragged_gram<c128>(const GramOptions&, const Machine&);
#endif

}  // namespace crunch
