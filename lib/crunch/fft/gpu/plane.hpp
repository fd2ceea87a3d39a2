#pragma once

#include "crunch/fft/detail/lines.hpp"
#include "crunch/fft/detail/plans/plane_plan.hpp"
#include "crunch/team/gpu/linked.hpp"

namespace crunch::detail {

/// The transforms along both axes of planes in one kernel, with the bits of two. A plane is the last two axes
/// of an array, or the line of a four-step transform.
template <class R>
class PlaneTransform {
 public:
  PlaneTransform() = default;
  PlaneTransform(const PlaneTransform&) = delete;
  PlaneTransform& operator=(const PlaneTransform&) = delete;
  virtual ~PlaneTransform() = default;

  /// The last batch axis of each of the two is the axis that the other transforms. The array between them is
  /// left untouched. Returns false, and does nothing, if their layout doesn't suit the kernel.
  [[nodiscard]] virtual bool run(const ExecutionSpace& space, const Lines<R>& first,
                                 const Lines<R>& second) const = 0;
};

template <class R>
CRUNCH_GPU_CODE std::unique_ptr<const PlaneTransform<R>> make_planes_in_scratch(
    const ExecutionSpace& space, const PlaneRequest& request, const Machine& machine,
    const StepTwiddles<R>& twiddles);

/// Null unless `fits_one_kernel`. Any `twiddles` must be those of `first` in every run.
template <class R>
[[nodiscard]] std::unique_ptr<const PlaneTransform<R>> make_plane_transform(
    const ExecutionSpace& space, const PlaneRequest& request, const Machine& machine,
    const StepTwiddles<R>& twiddles = {}) {
  if (!fits_one_kernel(request, sizeof(Complex<R>), machine)) return nullptr;
  return linked(make_planes_in_scratch<R>)(space, request, machine, twiddles);
}

}  // namespace crunch::detail
