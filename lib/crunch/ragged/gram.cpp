#include "crunch/blas/detail/scaling.hpp"
#include "crunch/blas/team_gram.hpp"
#include "crunch/ragged/detail/dense_copies.hpp"
#include "crunch/ragged/gpu/products.hpp"
#include "crunch/ragged/ragged.hpp"

namespace crunch {
namespace {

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
      detail::linked(launch_pooled_gram<T>)(space, machine_, options_, plan_, items.part(first, at_once),
                                            sums_.data());
  }

  [[nodiscard]] std::string describe() const override {
    return "block pool, " + (is_pooled() ? plan_.describe() : dense_gram(gram_block_rows).describe());
  }

 private:
  /// A CPU's kernel, and products in double, want rows that don't break at a block's end.
  [[nodiscard]] bool is_pooled() const {
    return !machine_.is_cpu && !needs_double<T>(options_.alpha, options_.beta);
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

template RaggedQueue ragged_gram<f32>(const GramOptions&, const Machine&);
template RaggedQueue ragged_gram<c64>(const GramOptions&, const Machine&);
template RaggedQueue ragged_gram<f64>(const GramOptions&, const Machine&);
template RaggedQueue ragged_gram<c128>(const GramOptions&, const Machine&);

}  // namespace crunch
