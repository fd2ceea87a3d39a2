#include "crunch/fft/detail/convolution.hpp"

#include "crunch/fft/detail/column_run.hpp"
#include "crunch/team/detail/elementwise.hpp"

namespace crunch::detail {
namespace {

template <class R>
struct ApplyFilter {
  Complex<R>* rows;
  const Complex<R>* filters;

  CRUNCH_INLINE void operator()(const Offsets<2>& at) const {
    using Run = ColumnRun<R>;
    Run::store(rows + at[0], conj(Run::load(rows + at[0]) * Run::load_table(filters + at[1])));
  }
};

}  // namespace

template <class R>
RowConvolution<R>::RowConvolution(const ExecutionSpace& space, const FftPlan& row_plan, int rows,
                                  const Machine& machine)
    : length_(row_plan.length),
      rows_(rows),
      needs_work_(row_plan.work_points() > 0),
      row_transform_(make_line_transform<R>(space, row_plan, machine)),
      fused_(machine.is_cpu ? nullptr : linked(make_fused_convolution<R>)(space, length_, rows, machine)) {}

template <class R>
void RowConvolution<R>::transform(const ExecutionSpace& space, Complex<R>* rows, Index items) const {
  const Index pitch = row_pitch(length_);
  // Rows that need work space take turns with it.
  const int together = needs_work_ ? 1 : rows_;
  for (int first = 0; first < rows_; first += together) {
    const Planes<R> some = planes(
        Strided<Complex<R>>{rows + first * pitch, {items, together, length_}, {rows_ * pitch, pitch, 1}});
    row_transform_->run(space, {some.as_const(), some}, rows + items * rows_ * pitch);
  }
}

template <class R>
void RowConvolution<R>::convolve(const ExecutionSpace& space, Complex<R>* rows, Index items,
                                 const Complex<R>* filters) const {
  if (fused_) return fused_(space, rows, items, filters);
  const Index pitch = row_pitch(length_);
  transform(space, rows, items);
  constexpr Index run = ColumnRun<R>::width;
  launch_elementwise(
      "crunch::fft::filter", space,
      BatchAxes<2>({items, rows_, length_ / run}, {Shape{rows_ * pitch, pitch, run}, Shape{0, pitch, run}}),
      ApplyFilter<R>{rows, filters});
  transform(space, rows, items);
}

template class RowConvolution<float>;
template class RowConvolution<double>;

}  // namespace crunch::detail
