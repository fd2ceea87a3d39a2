#pragma once

#include <string>

#include "crunch/core/type.hpp"

namespace crunch {

inline constexpr Index max_filter_taps = Index{1} << 26;
inline constexpr Index max_filter_factor = Index{1} << 20;

/// Overlap-save keeps an output only if its taps meet a sample within this factor of its block's peak, and
/// sums the others directly.
[[nodiscard]] constexpr double loudness_range(bool is_double) { return is_double ? 4096 : 128; }

/// At either end of a recording, the taps count as meeting at least so many samples.
inline constexpr int probe_samples = 4;

/// Output j is element `j * down + offset` of the full convolution of the taps with the samples, after
/// `up - 1` zeros were put behind each sample. That is `scipy.signal.upfirdn`, from any element on.
/// A *position* is a place in that convolution.
struct FilterOptions {
  /// Of a whole recording, even if it arrives in parts.
  Index outputs = 0;
  Index taps = 1;
  Index up = 1;
  Index down = 1;
  Index offset = 0;
  /// Only for complex samples.
  bool complex_taps = false;
  /// Whether other channels will lie between the samples of one. It changes speed and work space, never bits.
  bool interleaved = false;
};

enum class FilterMethod {
  /// A lane sums one output, straight from memory.
  plain,
  /// A lane sums a run of outputs, from a tile of samples in scratch.
  tiled,
  /// Overlap-save, in one kernel of a GPU.
  gpu_blocks,
  /// Overlap-save, through an Fft.
  in_memory,
  /// Overlap-save, in one kernel of a CPU.
  cpu_blocks
};

/// Outputs are computed in blocks, which count from output 0. Block b reads the positions from
/// `b * block * down + offset - back` to `b * block * down + offset + ahead`, and no others.
struct FilterPlan {
  FilterMethod method = FilterMethod::plain;
  Index block = 1;
  Index back = 0;
  Index ahead = 0;
  /// Overlap-save: the points of a transform, and how many of them come before its first output.
  Index length = 0;
  Index lead = 0;
  /// A filter that is too long for one transform is the sum of `pieces`, each delayed by `lead` more.
  int pieces = 1;
  /// The successive windows that one team takes. If `lead` is half of `length`, the window that meets piece 0
  /// in one turn meets piece 1 in the next, and is transformed only once.
  int turns = 1;

  [[nodiscard]] std::string describe() const;
};

/// The cheapest plan for samples of `type`, on a CPU if `is_cpu` and else on any GPU.
[[nodiscard]] FilterPlan plan_filter(const FilterOptions& options, Type type, bool is_cpu);

/// The plan of one method. `length` and `pieces` are for overlap-save, and must leave room for an output.
/// Several `turns` need pieces that fit half of `length`, and a `down` that divides it.
[[nodiscard]] FilterPlan filter_plan_by(FilterMethod method, const FilterOptions& options, Type type,
                                        Index length = 0, int pieces = 1, int turns = 1);

}  // namespace crunch
