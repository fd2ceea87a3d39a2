#include "crunch/fft/detail/remap.hpp"

#include "crunch/fft/tables.hpp"
#include "crunch/team/elementwise.hpp"
#include "crunch/team/read_only.hpp"

namespace crunch::detail {
namespace {

template <class R>
struct MappedAxis {
  Index length = 1;
  Index rotation = 0;
  Index offset = 0;
  Index old_length = 1;
  Index old_stride = 0;
  const R* window = nullptr;
};

/// The offsets are those in the input, without the mapped axes, and in the output, then the coordinates on
/// the mapped axes.
template <class R>
struct RemapPoint {
  static constexpr int axis_count = Remap<R>::max_axes;

  const R* in_re;
  const R* in_im;
  R* out_re;
  R* out_im;
  Keep keep;
  std::array<MappedAxis<R>, axis_count> axes{};

  [[nodiscard]] CRUNCH_INLINE Complex<R> read(const Offsets<2 + axis_count>& at) const {
    Index place = at[0];
    R weight = 1;
    CRUNCH_UNROLL
    for (int i = 0; i < axis_count; ++i) {
      const Index rotated = at[2 + i] + axes[i].rotation;
      const Index old = (rotated < axes[i].length ? rotated : rotated - axes[i].length) + axes[i].offset;
      if (old < 0 || old >= axes[i].old_length) return {};
      place += old * axes[i].old_stride;
      if (axes[i].window != nullptr) weight *= read_only(axes[i].window + old);
    }
    return Complex<R>{in_re[place], in_im != nullptr ? in_im[place] : R{}} * weight;
  }

  CRUNCH_INLINE void operator()(const Offsets<2 + axis_count>& at) const {
    const Complex<R> value = read(at);
    if (keep == Keep::all) {
      out_re[at[1]] = value.re;
      if (out_im != nullptr) out_im[at[1]] = value.im;
    } else {
      // The magnitude may be in range where its square is not.
      out_re[at[1]] = keep == Keep::abs ? std::hypot(value.re, value.im) : norm(value);
    }
  }
};

}  // namespace

template <class R>
Index Remap<R>::table_points() const {
  Index points = 0;
  for (const AxisMap& map : maps_) points += ceil_div(map.window.length, 2);
  return points;
}

template <class R>
void Remap<R>::build_tables(const ExecutionSpace& space) {
  for (std::size_t i = 0; i < maps_.size(); ++i) {
    const LazyWindow& window = maps_[i].window;
    if (windows_[i].size() == 0 && window.length > 0)
      windows_[i] = window_table<R>(space, window, window.length);
  }
}

template <class R>
void Remap<R>::run(const ExecutionSpace& space, const Planes<const R>& in, const Planes<R>& out,
                   Complex<R>* /*work*/) const {
  RemapPoint<R> body{in.re, in.im, out.re, out.im, keep_};
  std::array<Shape, 2 + max_axes> strides;
  strides.fill(Shape(out.shape.size(), 0));
  strides[0] = in.strides;
  strides[1] = out.strides;
  for (std::size_t i = 0; i < maps_.size(); ++i) {
    const AxisMap& map = maps_[i];
    body.axes[i] = {map.length,         map.rotation,         map.offset,
                    in.shape[map.axis], in.strides[map.axis], windows_[i].data()};
    strides[0][map.axis] = 0;
    strides[2 + i][map.axis] = 1;
  }
  launch_elementwise("crunch::fft::remap", space,
                     BatchAxes<2 + max_axes>(out.shape, strides).follow(out.strides), body);
}

template class Remap<float>;
template class Remap<double>;

}  // namespace crunch::detail
