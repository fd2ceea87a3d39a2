#include "crunch/fft/gpu/plane.hpp"

#include "crunch/fft/gpu/fixed_plane_kernel.hpp"
#include "crunch/fft/gpu/plane_kernel.hpp"
#include "crunch/team/detail/elementwise.hpp"

namespace crunch::detail {

template <class R>
struct PlaneKernels {
  Machine machine;
  PlaneShape shape;
  const PlaneButterfly* butterflies;
  const Complex<R>* twiddles;

  /// nvcc compiles each access apart.
  template <class Access>
  void launch(const ExecutionSpace& space, const PlaneEnds<R, Access>& ends) const;

 private:
  /// Returns false, and does nothing, for another shape.
  template <int Width, int Height, Walk W, class Access>
  [[nodiscard]] bool launch_fixed(const ExecutionSpace& space, const PlaneEnds<R, Access>& ends) const {
    using Kernel = FixedPlaneKernel<R, Width, Height, W, Access>;
    if (shape.width.value() != Width || shape.height.value() != Height || shape.walk != W ||
        Kernel::scratch_bytes > machine.large_scratch_bytes)
      return false;
    launch_teams("crunch::fft::fixed_planes", space,
                 {ends.planes.count, Kernel::max_lanes, Kernel::scratch_bytes, machine.lane_order},
                 Kernel{{twiddles}, {twiddles + shape.passes[shape.turn].first_twiddle}, ends});
    return true;
  }
};

template <class R>
template <class Access>
void PlaneKernels<R>::launch(const ExecutionSpace& space, const PlaneEnds<R, Access>& ends) const {
  // Images of 128 by 128, and lines of the largest power of two that fits. Every build has fixed plans for
  // these sides.
  if constexpr (sizeof(R) == 4) {
    if (launch_fixed<128, 128, Walk::along>(space, ends) || launch_fixed<128, 128, Walk::across>(space, ends))
      return;
  } else {
    if (launch_fixed<64, 128, Walk::across>(space, ends)) return;
  }
  launch_teams(
      "crunch::fft::planes", space,
      {ceil_div(ends.planes.count, shape.planes), shape.lanes, shape.scratch_bytes, machine.lane_order},
      PlaneKernel<R, Access>{shape, butterflies, twiddles, ends});
}

template <class R>
using MappedEnds = PlaneEnds<R, MappedValues<Complex<R>>>;

extern template void PlaneKernels<float>::launch(const ExecutionSpace&, const MappedEnds<float>&) const;
extern template void PlaneKernels<double>::launch(const ExecutionSpace&, const MappedEnds<double>&) const;

namespace {

template <class R>
struct TabulateTwiddles {
  StepTwiddles<R> twiddles;
  Complex<R>* table;

  CRUNCH_INLINE void operator()(const Offsets<2>& at) const {
    table[at[0] * twiddles.bins + at[1]] = twiddles(static_cast<int>(at[1]), static_cast<unsigned>(at[0]));
  }
};

template <class R>
class PlanesInScratch final : public PlaneTransform<R> {
 public:
  PlanesInScratch(const ExecutionSpace& space, const PlaneRequest& request, const Machine& machine,
                  const StepTwiddles<R>& step_twiddles)
      : machine_(machine), width_(request.first.length), height_(request.second.length) {
    const PlanePlan plan = plan_plane(request, sizeof(Complex<R>), machine);
    shape_ = plan.shape;
    butterflies_ = upload(space, "crunch::fft::butterflies", plan.butterflies);
    std::vector<Complex<R>> twiddles;
    for (const PlanePass& pass : shape_.passes) {
      if (pass.twiddling != Twiddling::none) append_twiddles(twiddles, pass.radix, pass.twiddle_pitch);
    }
    twiddles_ = upload(space, "crunch::fft::twiddles", twiddles);
    if (step_twiddles.fine == nullptr) return;
    step_twiddles_ = allocate<Complex<R>>(space, "crunch::fft::step_twiddles", width_ * height_);
    launch_elementwise("crunch::fft::fill_step_twiddles", space,
                       BatchAxes<2>({height_, width_}, {Shape{1, 0}, Shape{0, 1}}),
                       TabulateTwiddles<R>{step_twiddles, step_twiddles_.data()});
  }

  [[nodiscard]] bool run(const ExecutionSpace& space, const Lines<R>& first,
                         const Lines<R>& second) const override {
    if (!suits(first, second)) return false;
    if (first.is_plain() && second.is_plain() && is_interleaved(second.out) &&
        second.out.shape.back() == height_) {
      launch(space, first, second, Interleaved<R>({first.in, second.out}));
    } else {
      launch(space, first, second, MappedValues<Complex<R>>{{first, width_}, {second, height_}});
    }
    return true;
  }

 private:
  /// Neighbouring lanes must read and write neighbouring values.
  [[nodiscard]] bool suits(const Lines<R>& first, const Lines<R>& second) const {
    return ValueInput<Complex<R>>::takes(first, width_) && ValueOutput<R>::takes(second) &&
           first.in.shape.end()[-2] > 0 &&
           first.in.strides.end()[shape_.walk == Walk::along ? -1 : -2] == 2 &&
           std::abs(second.out.strides.end()[-2]) <= 2;
  }

  template <class Access>
  void launch(const ExecutionSpace& space, const Lines<R>& first, const Lines<R>& second,
              const Access& access) const {
    const ValueInput<Complex<R>> rows(second, height_);
    const PlaneTurn<R> turn{first.direction,
                            second.direction,
                            step_twiddles_.data(),
                            Places(map_of(first.out, first.out_map, width_)),
                            rows,
                            rows.weighted > 0 || rows.stored < height_};
    // A comb has the offset of the line that it lies in.
    const Offsets<2> line_strides{first.in_map.step > 1 ? 0 : first.in.strides.end()[-2],
                                  second.out_map.step > 1 ? 0 : second.out.strides.end()[-2]};
    const Index plane_reals =
        2 * (first.in_map.step > 1 ? first.in_map.stored : first.in.shape.back() * rows.stored);
    const Index plane_bytes = plane_reals * Index{sizeof(R)};
    const PlaneKernels<R> kernels{machine_, shape_, butterflies_.data(), twiddles_.data()};
    const BatchAxes<2> planes(batch_shape(first.in.shape, 2), {first.in.strides, second.out.strides});
    for (const Batch<2>& batch : planes.batches()) {
      const bool is_dense = batch.rank == 1 && batch.strides[0][0] == plane_reals;
      const ReadAhead ahead(first.in.re + batch.origin[0], is_dense ? (batch.count - 1) * plane_bytes : 0,
                            shape_.planes * plane_bytes, 0);
      kernels.launch(space, PlaneEnds<R, Access>{access, turn, line_strides, batch, ahead});
    }
  }

  Machine machine_;
  Index width_;
  Index height_;
  PlaneShape shape_;
  Buffer<PlaneButterfly> butterflies_;
  Buffer<Complex<R>> twiddles_;
  Buffer<Complex<R>> step_twiddles_;
};

}  // namespace

template <class R>
std::unique_ptr<const PlaneTransform<R>> make_planes_in_scratch(const ExecutionSpace& space,
                                                                const PlaneRequest& request,
                                                                const Machine& machine,
                                                                const StepTwiddles<R>& twiddles) {
  return std::make_unique<PlanesInScratch<R>>(space, request, machine, twiddles);
}

template std::unique_ptr<const PlaneTransform<float>> make_planes_in_scratch(const ExecutionSpace&,
                                                                             const PlaneRequest&,
                                                                             const Machine&,
                                                                             const StepTwiddles<float>&);
template std::unique_ptr<const PlaneTransform<double>> make_planes_in_scratch(const ExecutionSpace&,
                                                                              const PlaneRequest&,
                                                                              const Machine&,
                                                                              const StepTwiddles<double>&);
template void PlaneKernels<float>::launch(const ExecutionSpace&, const MappedEnds<float>&) const;
template void PlaneKernels<double>::launch(const ExecutionSpace&, const MappedEnds<double>&) const;

}  // namespace crunch::detail
