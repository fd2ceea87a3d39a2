#pragma once

#include "crunch/core/outcome.hpp"
#include "crunch/core/strided.hpp"
#include "crunch/tall/row_blocks.hpp"
#include "crunch/vendor/slots.hpp"

namespace crunch {

/// If it has data, it has a byte for each matrix. A GPU's own kernels then leave those alone whose byte isn't
/// zero.
using Spared = Strided<const std::uint8_t>;

/// Q = H(0) H(1) ... H(n - 1) of each block, where H(j) = I - τ v vᴴ, as in LAPACK. Each v is zero before its
/// element j, and that is one.
template <class T>
struct Reflectors {
  /// `[batch..., block, n, pitch]`, dense within a block, and aligned to 16 bytes.
  Strided<T> vectors;
  /// `[batch..., block, n]`
  Strided<T> taus;
  /// `[batch...]`
  Spared spared{};
};

/// Some of the rows of a batch of tall matrices.
template <class T>
struct SomeRows {
  Strided<T> matrices;
  Index first = 0;
};

/// An array of a root, whose items have `item_rank` axes, with an axis for its one block.
template <class T>
[[nodiscard]] Strided<T> as_only_block(Strided<T> array, int item_rank = 2) {
  if (array.data == nullptr) return array;
  array.shape.insert(array.shape.end() - item_rank, 1);
  array.strides.insert(array.strides.end() - item_rank, 0);
  return array;
}

/// One level of the tree of row_blocks.hpp, for matrices of any rank in f32, f64, c64 or c128. A call takes
/// the blocks that its rows reach into. Each has a *top*, `[batch..., block, n, columns]`: its n rows of the
/// next level.
template <class T>
class Householder {
 public:
  /// `columns` is the most that `project` and `expand` are given.
  Householder(const RowBlocks& blocks, Index columns, const Machine& machine = this_machine());

  /// What `reserve` allocates, for calls with so many blocks in all. Our own kernels need nothing.
  [[nodiscard]] Index bytes(Index blocks) const { return slots_.bytes(blocks); }
  void reserve(const ExecutionSpace& space, Index blocks) { slots_.reserve(space, blocks); }

  /// Queues `A = Q R` for whole blocks. R has a real diagonal, and zeros below it.
  void factor(const ExecutionSpace& space, const SomeRows<const T>& a, const Reflectors<T>& q,
              const Strided<T>& r) const;

  /// Queues the first n rows of `Qᴴ B`, for whole blocks.
  void project(const ExecutionSpace& space, const Reflectors<T>& q, const SomeRows<const T>& b,
               const Strided<T>& top) const;

  /// Queues any rows of the product of Q's first n columns with `top`, which is the identity if it has no
  /// data.
  void expand(const ExecutionSpace& space, const Reflectors<T>& q, const Strided<const T>& top,
              const SomeRows<T>& product) const;

  /// After `factor` of a root: fails the matrices that weren't finite, and makes their Q and R NaN.
  void judge(const ExecutionSpace& space, const Reflectors<T>& q, const Strided<T>& r,
             const Strided<Outcome>& outcomes) const;

  [[nodiscard]] const RowBlocks& blocks() const { return blocks_; }
  [[nodiscard]] std::string describe() const;

 private:
  RowBlocks blocks_;
  Machine machine_;
  vendor::Slots slots_;
};

}  // namespace crunch
