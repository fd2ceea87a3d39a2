#pragma once

namespace crunch::detail::compiled {

/// What a compiled kernel reads of its plan's tables. The twiddles of the passes are in its own module.
struct Tables {
  static constexpr int fine_columns = 8;

  /// Of a four-step transform: its StepTwiddles, and the fine ones transposed.
  const void* fine = nullptr;
  const void* coarse = nullptr;
  const void* fine_by_column = nullptr;
  /// Of Bluestein's method: its ChirpTables.
  const void* chirp = nullptr;
  const void* shift = nullptr;
  const void* filters = nullptr;
};

}  // namespace crunch::detail::compiled
