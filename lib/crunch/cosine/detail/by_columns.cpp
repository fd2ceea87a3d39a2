// The launcher of the method of detail/column_plan.hpp.

#include "crunch/arrays/copy.hpp"
#include "crunch/core/error.hpp"
#include "crunch/cosine/detail/methods.hpp"

namespace crunch::detail {
namespace {

template <class R>
class CosineByColumns final : public CosineMethod<R> {
 public:
  CosineByColumns(const CosineOptions& options, const ColumnFactors& factors, const Machine& machine)
      : options_(options), factors_(factors), machine_(machine) {}

  [[nodiscard]] Index bytes(LineCounts most) const override {
    return column_table_bytes(factors_, sizeof(R)) +
           transposed_lines(most) * options_.length * Index{sizeof(R)};
  }

  void reserve(const ExecutionSpace& space, LineCounts most) override {
    if constexpr (!on_gpu) {
      if (machine_.is_cpu && !launch_) launch_ = make_cpu_columns<R>(space, options_, factors_, machine_);
    }
    if (!launch_) launch_ = linked(make_gpu_columns<R>)(space, options_, factors_, machine_);
    if (transposed_lines(most) > 0)
      rows_ = allocate<R>(space, "crunch::cosine::rows", transposed_lines(most) * options_.length);
  }

  void run(const ExecutionSpace& space, const CosineLines<R>& lines) const override {
    require_reserved(static_cast<bool>(launch_));
    if (lines.inner.value() > 1 && rows_.size() > 0)
      return run_transposed(space, lines, rows_, machine_, launch_);
    launch_(space, lines);
  }

  [[nodiscard]] std::string describe() const override {
    return "cosine of " + std::to_string(factors_.width) + " columns of " +
           to_string(Shape(factors_.radices.begin(), factors_.radices.end())) + ", in one kernel";
  }

 private:
  /// If a GPU's team holds too few lines side by side to fill a sector, so many are transposed at a time.
  [[nodiscard]] Index transposed_lines(LineCounts most) const {
    if (machine_.is_cpu || most.inner <= 1) return 0;
    const Index held = column_team(factors_, options_.is_transposed, sizeof(R), most.inner, machine_).lines;
    if (held >= most.inner || held * Index{sizeof(R)} >= sector_bytes) return 0;
    return std::min(most.outer * most.inner, gpu_work_bytes / (options_.length * Index{sizeof(R)}));
  }

  CosineOptions options_;
  ColumnFactors factors_;
  Machine machine_;
  CosineLaunch<R> launch_;
  Buffer<R> rows_;
};

}  // namespace

template <class R>
void run_transposed(const ExecutionSpace& space, const CosineLines<R>& lines, const Buffer<R>& work,
                    const Machine& machine, const CosineLaunch<R>& launch) {
  constexpr Type type{.is_double = sizeof(R) == 8};
  const Index n = lines.makhoul.length();
  const Index room = static_cast<Index>(work.size()) / n;
  const LineCounts all{lines.count / lines.inner.value(), lines.inner.value()};
  const LineCounts step{std::max<Index>(1, room / all.inner), even_part(all.inner, room)};
  for (Index outer = 0; outer < all.outer; outer += step.outer) {
    for (Index inner = 0; inner < all.inner; inner += step.inner) {
      const Shape shape{std::min(step.outer, all.outer - outer), std::min(step.inner, all.inner - inner), n};
      const Shape strides{n * all.inner, 1, all.inner};
      const Index start = outer * strides[0] + inner;
      const AnyArray rows{work.data(), type, shape, dense_strides(shape)};
      copy_array(space, {const_cast<R*>(lines.in) + start, type, shape, strides}, rows, machine);
      launch(space,
             {lines.makhoul, work.data(), work.data(), static_cast<int>(shape[0] * shape[1]), Divisor()});
      copy_array(space, rows, {lines.out + start, type, shape, strides}, machine);
    }
  }
}

template <class R>
std::unique_ptr<CosineMethod<R>> make_cosine_by_columns(const CosineOptions& options,
                                                        const ColumnFactors& factors,
                                                        const Machine& machine) {
  return std::make_unique<CosineByColumns<R>>(options, factors, machine);
}

template std::unique_ptr<CosineMethod<float>> make_cosine_by_columns(const CosineOptions&,
                                                                     const ColumnFactors&, const Machine&);
template std::unique_ptr<CosineMethod<double>> make_cosine_by_columns(const CosineOptions&,
                                                                      const ColumnFactors&, const Machine&);
template void run_transposed(const ExecutionSpace&, const CosineLines<float>&, const Buffer<float>&,
                             const Machine&, const CosineLaunch<float>&);
template void run_transposed(const ExecutionSpace&, const CosineLines<double>&, const Buffer<double>&,
                             const Machine&, const CosineLaunch<double>&);

}  // namespace crunch::detail
