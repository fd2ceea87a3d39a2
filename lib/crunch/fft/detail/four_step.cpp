// With n = rows * columns, point j = c + columns * i, bin K = r + rows * k, and w the n-th root of unity:
//
//     X[K] = sum over c of  w_columns^(c k) * w^(c r) * (sum over i of  w_rows^(i r) x[j])
//
// So transform the columns, multiply by the twiddles w^(c r), and transform the rows into a transposed result
// (Bailey, "FFTs in external or hierarchical memory", 1990).

#include "crunch/fft/detail/methods.hpp"
#include "crunch/fft/detail/pointwise.hpp"

namespace crunch::detail {
namespace {

template <class R>
struct CopyPoint {
  Planar<R> access;

  CRUNCH_INLINE void operator()(const LinePoint& point) const {
    access.sink(point.line)(point.index, access.source(point.line)(point.index));
  }
};

/// Sees each line as a matrix of `rows`, and lets its columns be the lines.
template <class R>
Planes<R> columns_of(Planes<R> array, Index rows) {
  const Index columns = array.shape.back() / rows;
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
      : rows_(plan.parts[0].length),
        columns_(plan.parts[1].length),
        down_(make_line_transform<R>(space, plan.parts[0], machine)),
        along_(make_line_transform<R>(space, plan.parts[1], machine)),
        fine_(root_products<R>(space, plan.length, rows_, digit, 1)),
        coarse_(root_products<R>(space, plan.length, ceil_div(columns_, digit), rows_, digit)) {}

  /// Without `work`, the input is an outer transform's work space, and is overwritten. A half spectrum as
  /// the output needs twice the work space.
  void run(const ExecutionSpace& space, const Lines<R>& lines, Complex<R>* work) const override {
    const Index length = rows_ * columns_;
    const Shape shape = with_last(lines.in.shape, length);
    const Planes<R> middle = work != nullptr ? dense_like(work, shape, lines.in.strides) : writable(lines.in);
    const bool whole_input = is_interleaved(lines.in) && lines.in.shape == shape;
    const bool whole_output = lines.out.shape == shape;
    const Planes<R> out =
        whole_output ? lines.out : dense_like(work + element_count(shape), shape, lines.in.strides);

    if (!whole_input) copy(space, {lines.in, middle});
    down_->run(space,
               {columns_of(whole_input ? lines.in : middle.as_const(), rows_),
                columns_of(middle, rows_),
                {.sign = lines.direction.sign},
                {fine_.data(), coarse_.data(), static_cast<int>(rows_)}},
               nullptr);
    // Bin k of row r is bin r + rows * k of the line.
    along_->run(
        space, {transposed(columns_of(middle.as_const(), rows_)), columns_of(out, columns_), lines.direction},
        nullptr);
    if (!whole_output) copy(space, {out.as_const(), lines.out});
  }

 private:
  static constexpr Index digit = StepTwiddles<R>::fine_columns;

  static Planes<R> writable(const Planes<const R>& array) {
    return {const_cast<R*>(array.re), const_cast<R*>(array.im), array.shape, array.strides};
  }

  void copy(const ExecutionSpace& space, const Lines<R>& lines) const {
    launch_elementwise("crunch::fft::copy", space, points_of(lines, lines.out.shape.back()),
                       CopyPoint<R>{{lines, rows_ * columns_}});
  }

  Index rows_;
  Index columns_;
  LineTransformPointer<R> down_;
  LineTransformPointer<R> along_;
  Buffer<Complex<R>> fine_;
  Buffer<Complex<R>> coarse_;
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
