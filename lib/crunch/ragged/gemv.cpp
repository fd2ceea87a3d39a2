#include <bit>

#include "crunch/blas/detail/scaling.hpp"
#include "crunch/ragged/detail/dense_copies.hpp"
#include "crunch/ragged/gpu/products.hpp"
#include "crunch/ragged/ragged.hpp"

namespace crunch {
namespace {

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
    if (is_pooled()) return detail::linked(launch_pooled_gemv<T>)(space, machine_, options_, plan_, items);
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
    return !machine_.is_cpu && options_.columns <= plan_.team.columns &&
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
