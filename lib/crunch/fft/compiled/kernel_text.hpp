#pragma once

#include "crunch/fft/compiled/schedule.hpp"
#include "crunch/fft/compiled/tables.hpp"

namespace crunch::detail::compiled {

inline constexpr const char* kernel_name = "crunch_fft_compiled";

/// Each line begins where the one before it ends.
struct DenseLines {
  const void* in;
  void* out;
  int count;
  int length;
};

/// The parameter of a kernel.
struct Arguments {
  /// A kernel reads the copy in its own precision.
  struct Real {
    double as_double;
    float as_float;
  };

  /// `sign` and `scale` are those of a Direction.
  Arguments(const Schedule& schedule, const DenseLines& lines, double sign, double scale,
            const Tables& tables);

  DenseLines lines;
  Real sign;
  Real scale;
  Tables tables;
  /// Each of the first `reading_teams` asks the second cache for what lies `lead` values after its own lines.
  /// ReadAhead says why.
  int lead;
  int reading_teams;
};

/// The PTX of a kernel, for a card of that `architecture`, as in 90 for sm_90.
[[nodiscard]] std::string kernel_text(const Schedule& schedule, int architecture);

}  // namespace crunch::detail::compiled
