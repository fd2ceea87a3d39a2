#pragma once

// A stable filter forgets its state. So a recording is cut into segments, and each gets its state from the
// `memory` samples before it, in one of two ways:
//
//   - It begins that much earlier, from a state of zero.
//   - If that would more than double the work, a first sweep runs each segment from zero, to its end state e.
//     With M for what a segment of silence does to a state, segment k then starts from
//     e[k-1] + M e[k-2] + M² e[k-3] + ..., as far as the memory reaches.

#include <optional>
#include <string>
#include <vector>

#include "crunch/core/type.hpp"
#include "crunch/scan/recurrence.hpp"

namespace crunch {

/// How `scipy.signal.filtfilt` continues a recording beyond its ends.
enum class Extension { odd, even, constant };

struct RecursiveOptions {
  /// Real coefficients, as sections or in the direct form.
  Recurrence filter{};
  /// Floating.
  Type type{};
  /// Of the whole recording.
  Index samples = 0;
  /// So many samples are added at each end. Times count from the first of those.
  Index edge = 0;
  Extension extension = Extension::odd;
  /// Whether it runs from the last time to the first.
  bool is_backward = false;
  /// Whether it starts as if its first sample had always been there. No initial state is then given.
  bool starts_steady = false;

  [[nodiscard]] Index times() const { return samples + 2 * edge; }
};

struct RecursivePlan {
  /// Segments and memories are multiples of this.
  static constexpr Index granule = 64;
  /// For each section of order 2: b0, b1, b2, -a1, -a2 and the shift, as in `detail/forms.hpp`.
  static constexpr int section_values = 6;

  /// 2 for sections, or else 8 or 16, to which the direct form is filled up with zeros.
  int order = 2;
  int sections = 1;
  /// For the direct form: b, and then -a without its first.
  std::vector<double> coefficients{};
  /// The state that a long run of ones leaves.
  std::vector<double> steady{};
  Index segment = 0;
  /// The samples before a segment that it depends on.
  Index memory = 0;
  /// If there is a first sweep: the powers of M from the zeroth, each by columns.
  std::vector<double> powers{};

  [[nodiscard]] int width() const { return sections * order; }
  [[nodiscard]] bool has_first_sweep() const { return !powers.empty(); }
  [[nodiscard]] std::string describe() const;
};

/// Nothing for a filter that must run in order: one that is complex, unstable or marginal, that remembers
/// more than 2^22 samples of the recording, or that has over 48 sections or a direct form above order 16.
[[nodiscard]] std::optional<RecursivePlan> plan_recursive_filter(const RecursiveOptions& options,
                                                                 bool is_for_cpu);

/// `scipy.signal.sosfilt_zi` or `lfilter_zi`. Throws InputError for a pole at 1.
[[nodiscard]] std::vector<c128> steady_state(const Recurrence& filter);

}  // namespace crunch
