#pragma once

#include "crunch/fft/fft.hpp"
#include "team/cards.hpp"
#include "team/samples.hpp"

namespace crunch::test {

/// The transform of a dense array, into an output that starts as NaN.
template <class Out, class In>
std::vector<Out> transformed(const std::vector<In>& values, const Shape& shape, const FftOptions& options,
                             const Machine& machine) {
  const ExecutionSpace& space = default_space();
  const Shape result = fft_result_shape(shape, options);
  const auto in = on_device(values);
  const auto out = on_device(poison<Out>(element_count(result)));
  Fft<Real<In>> fft(shape, options, machine);
  fft.reserve(space, shape);
  fft(space, planes(dense(in.data(), shape)).as_const(), planes(dense(out.data(), result)));
  return on_host(out);
}

/// A GPU with all its scratch. A CPU plays an H100, in both orders of its lanes.
inline std::vector<Machine> large_machines() {
  if (on_gpu) return {this_machine()};
  Machine backwards = h100;
  backwards.lane_order = LaneOrder::reverse;
  return {h100, backwards};
}

/// One length for each kernel and method, on a GPU or on its model.
inline const Shape telling_lengths{
    1,    2,    6,    8,    13,   16,   26,   32,   61,   64,   89,   113,  128,  139,  143,   192,   251,
    256,  320,  323,  368,  379,  384,  509,  512,  640,  761,  899,  1000, 1021, 1024, 1147,  1279,  1331,
    1531, 2039, 2048, 2557, 3067, 3583, 3999, 4093, 4096, 4369, 6140, 6143, 8191, 8192, 12000, 16384, 16411};

}  // namespace crunch::test
