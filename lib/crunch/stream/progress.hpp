#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "crunch/core/region.hpp"

namespace crunch::stream {

/// What is counted as the slabs go by.
struct Tally {
  /// Elements of the outputs.
  Index non_finite = 0;
  Index underflowed = 0;
  /// Slabs in which some item's outcome is not `done`.
  Index troubled_slabs = 0;
  /// For each read of each pass.
  std::vector<Index> gaps{};

  Tally& operator+=(const Tally& other) {
    non_finite += other.non_finite;
    underflowed += other.underflowed;
    troubled_slabs += other.troubled_slabs;
    gaps.resize(std::max(gaps.size(), other.gaps.size()));
    for (std::size_t i = 0; i < other.gaps.size(); ++i) gaps[i] += other.gaps[i];
    return *this;
  }

  /// As plain numbers, for a journal or for another rank.
  [[nodiscard]] std::vector<Index> numbers() const {
    std::vector<Index> all{non_finite, underflowed, troubled_slabs};
    all.insert(all.end(), gaps.begin(), gaps.end());
    return all;
  }

  [[nodiscard]] static Tally from(const std::vector<Index>& numbers) {
    return {numbers[0], numbers[1], numbers[2], {numbers.begin() + 3, numbers.end()}};
  }
};

/// How far one rank has come. It says nothing of slabs, so a run with other slabs can go on from it.
struct Progress {
  /// A pass, or one of the two halves of a pass whose sums are shared.
  Index round = 0;
  /// The regions of its grid that are still to do, in order.
  std::vector<Region> remaining{};
  Tally tally{};
  /// If the first region begins in the middle of the summed axis: the kernels' sums so far.
  std::vector<std::byte> carry{};
};

}  // namespace crunch::stream
