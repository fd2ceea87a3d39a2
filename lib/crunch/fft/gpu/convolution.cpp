#include "crunch/fft/detail/convolution.hpp"

#include "crunch/core/divisor.hpp"
#include "crunch/fft/detail/team/fixed.hpp"
#include "crunch/fft/gpu/lengths.hpp"
#include "crunch/team/detail/instructions/read_ahead.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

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

template <class R, int N>
FusedConvolution<R> convolution_of_length(const ExecutionSpace& tables_space, int item_rows,
                                          LaneOrder order) {
  using Kernel = ConvolveKernel<R, N>;
  const Buffer<Complex<R>> forward = Kernel::ForwardPlan::make_twiddles(tables_space);
  const Buffer<Complex<R>> backward = Kernel::BackwardPlan::make_twiddles(tables_space);
  return [=](const ExecutionSpace& space, Complex<R>* rows, Index items, const Complex<R>* filters) {
    constexpr Index row_bytes = Kernel::pitch * sizeof(Complex<R>);
    const Kernel kernel{{forward.data()},
                        {backward.data()},
                        rows,
                        filters,
                        Divisor(item_rows),
                        {.end = static_cast<int>(items * item_rows), .size = Kernel::ForwardPlan::lines},
                        {rows, items * item_rows * row_bytes, Kernel::ForwardPlan::lines * row_bytes, 0}};
    const Launch launch{workers_for<Mapping::direct>(kernel.tiles), Kernel::max_lanes, Kernel::scratch_bytes,
                        order};
    launch_teams("crunch::fft::convolve", space, launch, kernel);
  };
}

}  // namespace

template <class R>
FusedConvolution<R> make_fused_convolution(const ExecutionSpace& space, Index length, int item_rows,
                                           const Machine& machine) {
  FusedConvolution<R> convolution;
  for_each_constant<10, 13>([&]<int Bits>(Constant<Bits>) {
    if constexpr (std::ranges::count(fixed_lengths, 1 << Bits) > 0) {
      if (length == 1 << Bits)
        convolution = convolution_of_length<R, 1 << Bits>(space, item_rows, machine.lane_order);
    }
  });
  return convolution;
}

template FusedConvolution<float> make_fused_convolution<float>(const ExecutionSpace&, Index, int,
                                                               const Machine&);
template FusedConvolution<double> make_fused_convolution<double>(const ExecutionSpace&, Index, int,
                                                                 const Machine&);

}  // namespace crunch::detail
