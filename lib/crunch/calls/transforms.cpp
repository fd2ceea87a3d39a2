#include "crunch/calls/transforms.hpp"

#include "crunch/fft/fft.hpp"
#include "crunch/team/faults.hpp"

namespace crunch::detail {

template <class R>
void call_transform(const ExecutionSpace& space, const Planes<const R>& in, const Planes<R>& out,
                    FftOptions options) {
  const auto rank = static_cast<int>(in.shape.size());
  if (options.axes.empty()) options.axes = {-1};
  for (int& axis : options.axes) axis += axis < 0 && axis >= -rank ? rank : 0;
  require_fft_options(in.shape, options);
  const int halved = options.axes.back();
  if (options.transform == Transform::irfft && options.lengths.empty() && std::ssize(out.shape) == rank &&
      out.shape[halved] == 2 * in.shape[halved] - 1) {
    for (const int axis : options.axes)
      options.lengths.push_back((axis == halved ? out.shape : in.shape)[axis]);
  }
  Fft<R> plan(in.shape, options);
  plan.reserve(space, in.shape);
  plan(space, in, out);
  wait_for(space);
}

template void call_transform(const ExecutionSpace&, const Planes<const float>&, const Planes<float>&,
                             FftOptions);
template void call_transform(const ExecutionSpace&, const Planes<const double>&, const Planes<double>&,
                             FftOptions);

}  // namespace crunch::detail
