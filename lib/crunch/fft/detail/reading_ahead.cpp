#include "crunch/fft/detail/reading_ahead.hpp"

namespace crunch::detail {

template <class R>
ReadAhead reading_ahead(const Lines<R>& lines, const Batch<3>& batch, int team_lines) {
  const Index length = lines.in.shape.back();
  const Index stride = lines.in.strides.back();
  const Index unit = std::min(stride, batch.strides[0][0]);
  if (unit < 1 || unit > 2 || length == 0 || lines.in_map.step > 1) return {};
  // Each axis must begin where those within it end. The lines' own axis is the first or the second.
  Index reals = unit;
  for (int axis = 0; axis < batch.rank; ++axis) {
    if (reals == stride) reals *= length;
    if (batch.strides[axis][0] != reals) return {};
    reals *= batch.extents[axis].value();
  }
  constexpr Index bytes = sizeof(R);
  if (reals <= stride) return {};
  return ReadAhead(lines.in.re + batch.origin[0], (reals - length * stride) * bytes,
                   team_lines * length * unit * bytes, length * stride * bytes);
}

template ReadAhead reading_ahead(const Lines<float>&, const Batch<3>&, int);
template ReadAhead reading_ahead(const Lines<double>&, const Batch<3>&, int);

}  // namespace crunch::detail
