#pragma once

#include <string>

#include "crunch/scan/lines.hpp"
#include "crunch/scan/recurrence.hpp"
#include "crunch/team/buffer.hpp"

namespace crunch {
namespace detail {
struct InOrderCall;
}

/// A recurrence that is computed one time after another, with the very operations of NumPy and SciPy. That
/// is for those that never forget, and whose steps can't be regrouped: 0 * (1e200 * 1e200) is NaN.
///
/// `ends` goes through a line to find the state after each block, and `outputs` can then take the blocks in
/// any order. An array of states has `width` times for each block. The type is floating, or for a product
/// also int64 or uint64.
class InOrder {
 public:
  InOrder(Recurrence recurrence, Type type, Index block);

  [[nodiscard]] static Index block_of(Index length);

  /// Uploads the coefficients.
  void reserve(const ExecutionSpace& space);

  /// `x` holds whole blocks, and `ends` the states of all blocks of the line. Those before `x` are known, and
  /// `initial` is the state before them all.
  void ends(const ExecutionSpace& space, LineLayout lines, const Stretch& x, const void* initial,
            const Stretch& ends) const;

  /// `x` begins with a block and covers `y`. `starts` has the state before each of its blocks, and `work` has
  /// room for as much.
  void outputs(const ExecutionSpace& space, LineLayout lines, const Stretch& x, const void* starts,
               void* work, const Stretch& y) const;

  [[nodiscard]] std::string describe() const;

 private:
  void launch(const ExecutionSpace& space, const detail::InOrderCall& call) const;

  Recurrence recurrence_;
  Type type_;
  Index block_;
  Buffer<std::byte> coefficients_;
};

}  // namespace crunch
