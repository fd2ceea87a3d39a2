#include "crunch/fft/detail/steps.hpp"

#include <algorithm>

namespace crunch::detail {
namespace {

class StepList {
 public:
  StepList(Shape input, const FftOptions& options)
      : options_(options),
        lengths_(fft_lengths(input, options)),
        shape_(std::move(input)),
        complex_(options.transform != Transform::rfft) {
    prepare();
    transform();
    finish();
    choose_targets();
  }

  std::vector<FftStep> take() { return std::move(steps_); }

 private:
  void add_remaps(const std::vector<AxisMap>& maps, Keep keep) {
    constexpr std::ptrdiff_t most = Remap<float>::max_axes;
    for (auto first = maps.begin(); first != maps.end() || keep != Keep::all;) {
      const auto last = first + std::min(most, maps.end() - first);
      const Keep kept = last == maps.end() ? std::exchange(keep, Keep::all) : Keep::all;
      bool in_place = kept == Keep::all;
      for (auto map = first; map != last; ++map) {
        in_place = in_place && map->rotation == 0 && shape_[map->axis] == map->length;
        shape_[map->axis] = map->length;
      }
      complex_ = complex_ && kept == Keep::all;
      steps_.push_back({RemapStep{{first, last}, kept}, shape_, complex_, in_place});
      first = last;
    }
  }

  void prepare() {
    std::vector<AxisMap> maps;
    for (std::size_t i = 0; i < lengths_.size(); ++i) {
      const bool half_spectrum = options_.transform == Transform::irfft && i + 1 == lengths_.size();
      AxisMap map{.axis = options_.axes[i], .length = half_spectrum ? lengths_[i] / 2 + 1 : lengths_[i]};
      if (options_.centered) {
        map.rotation = map.length / 2;
        map.offset = shape_[map.axis] / 2 - map.length / 2;
      }
      if (!options_.windows.empty()) map.window = lazy_window_of(options_.windows[i]);
      if (!options_.lazy_windows.empty()) map.window = options_.lazy_windows[i];
      if (map.length != shape_[map.axis] || map.rotation != 0 || map.window.length > 0) maps.push_back(map);
    }
    add_remaps(maps, Keep::all);
  }

  void add_axis(Transform transform, std::size_t i) {
    const int axis = options_.axes[i];
    shape_[axis] = transform == Transform::rfft ? lengths_[i] / 2 + 1 : lengths_[i];
    complex_ = transform != Transform::irfft;
    const bool in_place = transform == Transform::fft || transform == Transform::ifft;
    steps_.push_back({AxisStep{transform, axis, lengths_[i], fft_scale(options_, lengths_[i])}, shape_,
                      complex_, in_place});
  }

  /// The last axis goes first, except that irfft can only end with its real axis.
  void transform() {
    const Transform kind = options_.transform;
    const std::size_t last = lengths_.size() - 1;
    if (kind != Transform::irfft) add_axis(kind, last);
    const bool forward = kind == Transform::fft || kind == Transform::rfft;
    for (std::size_t i = last; i-- > 0;) add_axis(forward ? Transform::fft : Transform::ifft, i);
    if (kind == Transform::irfft) add_axis(kind, last);
  }

  void finish() {
    std::vector<AxisMap> maps;
    for (const int axis : options_.axes) {
      if ((options_.centered || options_.shift) && shape_[axis] > 1) {
        maps.push_back({.axis = axis, .length = shape_[axis], .rotation = (shape_[axis] + 1) / 2});
      }
    }
    add_remaps(maps, options_.keep);
  }

  /// Backwards: a step that works in place takes its input where it leaves its output.
  void choose_targets() {
    using Target = FftStep::Target;
    for (std::size_t i = steps_.size() - 1; i-- > 0;) {
      const FftStep& next = steps_[i + 1];
      const Target other = next.target == Target::first_buffer ? Target::second_buffer : Target::first_buffer;
      steps_[i].target = next.in_place ? next.target : other;
    }
  }

  const FftOptions& options_;
  Shape lengths_;
  Shape shape_;
  bool complex_;
  std::vector<FftStep> steps_;
};

}  // namespace

std::vector<FftStep> plan_steps(const Shape& input, const FftOptions& options) {
  return StepList(input, options).take();
}

}  // namespace crunch::detail
