#pragma once

#include <vector>

#include "crunch/core/strided.hpp"
#include "crunch/fft/options.hpp"
#include "crunch/team/buffer.hpp"

namespace crunch::detail {

/// Point i of the new axis is point `(i + rotation) % length + offset` of the old one, times the window
/// there, or zero if the old axis has no such point.
struct AxisMap {
  int axis = 0;
  Index length = 0;
  Index rotation = 0;
  Index offset = 0;
  LazyWindow window{};
};

/// The light pass around a transform: it pads, crops, shifts and tapers some axes, and takes magnitudes.
template <class R>
class Remap {
 public:
  static constexpr int max_axes = 3;

  Remap(std::vector<AxisMap> maps, Keep keep) : maps_(std::move(maps)), keep_(keep) {}

  [[nodiscard]] Index table_points() const;
  [[nodiscard]] Index work_points(const Shape& /*input*/) const { return 0; }

  void build_tables(const ExecutionSpace& space);
  void run(const ExecutionSpace& space, const Planes<const R>& in, const Planes<R>& out,
           Complex<R>* work) const;

 private:
  std::vector<AxisMap> maps_;
  Keep keep_;
  std::array<Buffer<R>, max_axes> windows_;
};

}  // namespace crunch::detail
