#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <span>
#include <vector>

#include "base/layout/region.hpp"
#include "base/progress/census.hpp"
#include "base/progress/range_findings.hpp"

namespace crunch {

/// What is counted as the slabs go by. A list may end early; the entries that it lacks are zero.
struct Tally {
  /// Slabs in which some item's outcome is not `done`.
  Index troubled_slabs = 0;
  /// For each read of each pass.
  std::vector<Index> gaps{};
  /// For each output of the graph.
  std::vector<Census> outputs{};
  /// By the number of a call of the graph. A slab sees few of a long program's calls.
  std::map<Index, RangeFindings> findings{};

  Tally& operator+=(const Tally& other) {
    troubled_slabs += other.troubled_slabs;
    gaps.resize(std::max(gaps.size(), other.gaps.size()));
    for (std::size_t i = 0; i < other.gaps.size(); ++i) gaps[i] += other.gaps[i];
    outputs.resize(std::max(outputs.size(), other.outputs.size()));
    for (std::size_t i = 0; i < other.outputs.size(); ++i) {
      outputs[i].non_finite += other.outputs[i].non_finite;
      outputs[i].zero += other.outputs[i].zero;
      outputs[i].subnormal += other.outputs[i].subnormal;
    }
    for (const auto& [call, found] : other.findings) findings[call] |= found;
    return *this;
  }

  /// As plain numbers, for a journal or for another rank. Each list follows its length.
  [[nodiscard]] std::vector<Index> numbers() const {
    std::vector<Index> all{troubled_slabs};
    const auto add = [&]<class T>(const std::vector<T>& list) {
      static_assert(sizeof(T) % sizeof(Index) == 0);
      all.push_back(std::ssize(list));
      const auto bytes = std::as_bytes(std::span(list));
      all.resize(all.size() + bytes.size() / sizeof(Index));
      std::ranges::copy_backward(bytes, std::as_writable_bytes(std::span(all)).end());
    };
    add(gaps);
    add(outputs);
    std::vector<Index> calls;
    std::vector<RangeFindings> found;
    for (const auto& [call, own] : findings) {
      calls.push_back(call);
      found.push_back(own);
    }
    add(calls);
    add(found);
    return all;
  }

  [[nodiscard]] static Tally from(std::span<const Index> numbers) {
    Tally tally{numbers[0]};
    numbers = numbers.subspan(1);
    const auto take = [&]<class T>(std::vector<T>& list) {
      list.resize(numbers[0]);
      const std::size_t count = list.size() * sizeof(T) / sizeof(Index);
      std::ranges::copy(std::as_bytes(numbers.subspan(1, count)),
                        std::as_writable_bytes(std::span(list)).begin());
      numbers = numbers.subspan(1 + count);
    };
    take(tally.gaps);
    take(tally.outputs);
    std::vector<Index> calls;
    std::vector<RangeFindings> found;
    take(calls);
    take(found);
    for (std::size_t i = 0; i < calls.size(); ++i) tally.findings[calls[i]] = found[i];
    return tally;
  }
};

/// How far one rank has come. It says nothing of slabs, so a run with other slabs can go on from it.
struct Progress {
  /// The number of the round under way. A pass is one round, or two if ranks share its sums.
  Index round = 0;
  /// The regions of its grid that are still to do, in order.
  std::vector<Region> remaining{};
  Tally tally{};
  /// If the first region begins in the middle of the summed axis: the kernels' sums so far.
  std::vector<std::byte> carry{};
};

}  // namespace crunch
