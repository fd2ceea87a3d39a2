#include "crunch/fft/detail/convolution.hpp"

#include "crunch/fft/detail/column_run.hpp"
#include "crunch/fft/lengths.hpp"
#include "crunch/fft/team_fixed.hpp"
#include "crunch/team/elementwise.hpp"
#include "crunch/team/read_ahead.hpp"

namespace crunch::detail {
namespace {

/// Calls `body` with `length` as a constant, if there is a ConvolveKernel for it.
template <class Body>
void with_kernel_length(Index length, const Machine& machine, const Body& body) {
  for_each_constant<10, 13>([&]<int Bits>(Constant<Bits>) {
    if constexpr (std::ranges::count(fixed_lengths, 1 << Bits) > 0) {
      if (!machine.vectorised && length == 1 << Bits) body(Constant<1 << Bits>{});
    }
  });
}

template <class R, int N>
struct ConvolveKernel {
  using ForwardPlan = FixedPlan<R, N>;
  /// Its first pass takes the points just where the last pass of the other leaves them.
  using BackwardPlan = FixedPlan<R, N, Walk::along, true>;
  using Forward = FixedPasses<R, ForwardPlan>;
  using Backward = FixedPasses<R, BackwardPlan>;

  static constexpr int max_lanes = ForwardPlan::lanes;
  static constexpr int registers = 16 * sizeof(R);
  static constexpr int scratch_bytes = std::max(ForwardPlan::scratch_bytes, BackwardPlan::scratch_bytes);
  static constexpr Index pitch = row_pitch(N);

  ForwardPlan forward;
  BackwardPlan backward;
  Complex<R>* rows;
  const Complex<R>* filters;
  Divisor item_rows;
  Tiling<int> tiles;
  ReadAhead ahead;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    ahead.request(lanes);
    for_each_tile<Mapping::direct>(lanes.team(), tiles, [&](const Tile<int>& own) CRUNCH_INLINED {
      const auto row_of = [&](const Worker& lane) CRUNCH_INLINED {
        return std::min(own.begin + Forward::line(lane), own.end - 1);
      };
      typename Forward::Points points{};
      lanes.each([&](const Worker& lane) CRUNCH_INLINED {
        const Complex<R>* const row = rows + row_of(lane) * pitch;
        Forward::template for_each_point<0>(
            lane, [&](int i, int slot) CRUNCH_INLINED { points[lane][slot] = row[i]; });
      });
      Forward::run(lanes, forward, points, scratch);
      const Lanes fresh = lanes.opaque();
      fresh.each([&](const Worker& lane) CRUNCH_INLINED {
        const Complex<R>* const filter = filters + item_rows.divide(row_of(lane)).remainder * pitch;
        Backward::template for_each_point<0>(lane, [&](int k, int slot) CRUNCH_INLINED {
          points[lane][slot] = conj(points[lane][slot] * read_only(filter + k));
        });
      });
      Backward::run(fresh, backward, points, scratch);
      fresh.each([&](const Worker& lane) CRUNCH_INLINED {
        if (Forward::line(lane) >= own.size()) return;
        Complex<R>* const row = rows + row_of(lane) * pitch;
        Forward::template for_each_point<0>(
            lane, [&](int i, int slot) CRUNCH_INLINED { row[i] = points[lane][slot]; });
      });
    });
  }
};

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
    : machine_(machine),
      length_(row_plan.length),
      rows_(rows),
      needs_work_(row_plan.work_points() > 0),
      row_transform_(make_line_transform<R>(space, row_plan, machine)) {
  with_kernel_length(length_, machine, [&]<int N>(Constant<N>) {
    forward_twiddles_ = ConvolveKernel<R, N>::ForwardPlan::make_twiddles(space);
    backward_twiddles_ = ConvolveKernel<R, N>::BackwardPlan::make_twiddles(space);
  });
}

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
  with_kernel_length(length_, machine_, [&]<int N>(Constant<N>) {
    using Kernel = ConvolveKernel<R, N>;
    constexpr Index row_bytes = Kernel::pitch * sizeof(Complex<R>);
    const Kernel kernel{{forward_twiddles_.data()},
                        {backward_twiddles_.data()},
                        rows,
                        filters,
                        Divisor(rows_),
                        {.end = static_cast<int>(items * rows_), .size = Kernel::ForwardPlan::lines},
                        {rows, items * rows_ * row_bytes, Kernel::ForwardPlan::lines * row_bytes, 0}};
    const Launch launch{workers_for<Mapping::direct>(kernel.tiles), Kernel::max_lanes, Kernel::scratch_bytes,
                        machine_.lane_order};
    launch_teams("crunch::fft::convolve", space, launch, kernel);
  });
  if (forward_twiddles_.size() > 0) return;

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
