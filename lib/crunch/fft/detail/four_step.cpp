// With n = rows * columns, point j = c + columns * i, bin K = r + rows * k, and w the n-th root of unity:
//
//     X[K] = sum over c of  w_columns^(c k) * w^(c r) * (sum over i of  w_rows^(i r) x[j])
//
// So transform the columns, multiply by the twiddles w^(c r), and transform the rows into a transposed result
// (Bailey, "FFTs in external or hierarchical memory", 1990).

#include "crunch/fft/compiled/launcher.hpp"
#include "crunch/fft/compiled/schedule.hpp"
#include "crunch/fft/detail/methods.hpp"
#include "crunch/fft/detail/pointwise.hpp"
#include "crunch/fft/gpu/plane.hpp"

namespace crunch::detail {
namespace {

/// Sees each line as a matrix, and lets its columns be the lines.
template <class R>
Planes<R> columns_of(Planes<R> array, Index rows, Index columns) {
  array.shape.back() = columns;
  array.shape.push_back(rows);
  array.strides.push_back(array.strides.back() * columns);
  return array;
}

template <class R>
Planes<R> transposed(Planes<R> array) {
  std::swap(array.shape.end()[-2], array.shape.back());
  std::swap(array.strides.end()[-2], array.strides.back());
  return array;
}

template <class R>
class FourStepTransform final : public LineTransform<R> {
 public:
  FourStepTransform(const ExecutionSpace& space, const FftPlan& plan, const Machine& machine)
      : plan_(plan),
        rows_(plan.parts[0].length),
        columns_(plan.parts[1].length),
        down_(make_line_transform<R>(space, plan.parts[0], machine)),
        along_(make_line_transform<R>(space, plan.parts[1], machine)),
        fine_(root_products<R>(space, plan.length, rows_, digit, 1)),
        coarse_(root_products<R>(space, plan.length, ceil_div(columns_, digit), rows_, digit)),
        both_(make_plane_transform<R>(space, {plan.parts[0], plan.parts[1], Walk::across}, machine,
                                      twiddles())) {
    if constexpr (on_gpu) {
      if (compiled::may_be_compiled(plan))
        fine_by_column_ = root_products<R>(space, plan.length, digit, rows_, 1);
    }
  }

  /// Without `work`, the input is an outer transform's work space, and is overwritten.
  void run(const ExecutionSpace& space, const Lines<R>& lines, Complex<R>* work) const override {
    const compiled::Tables tables{fine_.data(), coarse_.data(), fine_by_column_.data()};
    if (compiled::try_run(space, plan_, lines, tables, work)) return;
    const Planes<R> middle = work != nullptr
                                 ? dense_like(work, with_last(lines.in.shape, length()), lines.in.strides)
                                 : writable(lines.in);
    const Lines<R> first = first_pass(lines, middle);
    const Lines<R> second = second_pass(lines, middle.as_const());
    if (both_ && lines.origins.empty() && both_->run(space, first, second)) return;
    down_->run(space, first, nullptr);
    along_->run(space, second, nullptr);
  }

 private:
  static constexpr Index digit = StepTwiddles<R>::fine_columns;
  static_assert(digit == compiled::Tables::fine_columns);

  static Planes<R> writable(const Planes<const R>& array) {
    return {const_cast<R*>(array.re), const_cast<R*>(array.im), array.shape, array.strides};
  }

  [[nodiscard]] Index length() const { return rows_ * columns_; }
  [[nodiscard]] StepTwiddles<R> twiddles() const {
    return {fine_.data(), coarse_.data(), static_cast<int>(rows_)};
  }

  /// Column c of a mapped line is the comb that starts at its point c.
  [[nodiscard]] Lines<R> first_pass(const Lines<R>& lines, const Planes<R>& middle) const {
    Lines<R> pass{.in = columns_of(lines.in, rows_, columns_),
                  .out = columns_of(middle, rows_, columns_),
                  .direction = {.sign = lines.direction.sign},
                  .twiddles = twiddles(),
                  .window = lines.window};
    if (lines.in_map.length > 0 || lines.window != nullptr || lines.in.shape.back() != length()) {
      pass.in_map = map_of(lines.in, lines.in_map, length());
      pass.in_map.step = columns_;
    }
    return pass;
  }

  /// Bin k of row r is bin r + rows * k of the line, which may itself be a comb.
  [[nodiscard]] Lines<R> second_pass(const Lines<R>& lines, const Planes<const R>& middle) const {
    Lines<R> pass{.in = transposed(columns_of(middle, rows_, columns_)),
                  .out = columns_of(lines.out, columns_, rows_),
                  .direction = lines.direction,
                  .keep = lines.keep};
    if (lines.out_map.length > 0 || lines.out.shape.back() != length()) {
      pass.out_map = map_of(lines.out, lines.out_map, length());
      pass.origins = lines.origins;
      pass.origins.resize(lines.out.shape.size() - 1);
      pass.origins.push_back(pass.out_map.step);
      pass.out_map.step *= rows_;
    }
    return pass;
  }

  FftPlan plan_;
  Index rows_;
  Index columns_;
  LineTransformPointer<R> down_;
  LineTransformPointer<R> along_;
  Buffer<Complex<R>> fine_;
  Buffer<Complex<R>> coarse_;
  /// Null unless the line fits scratch.
  std::unique_ptr<const PlaneTransform<R>> both_;
  /// `fine_` transposed, for a compiled kernel.
  Buffer<Complex<R>> fine_by_column_;
};

}  // namespace

template <class R>
LineTransformPointer<R> make_four_step(const ExecutionSpace& space, const FftPlan& plan,
                                       const Machine& machine) {
  return std::make_unique<FourStepTransform<R>>(space, plan, machine);
}

template LineTransformPointer<float> make_four_step(const ExecutionSpace&, const FftPlan&, const Machine&);
template LineTransformPointer<double> make_four_step(const ExecutionSpace&, const FftPlan&, const Machine&);

}  // namespace crunch::detail
