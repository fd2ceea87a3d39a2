#pragma once

#include "crunch/blas/detail/matmul_tensor_plan.hpp"
#include "crunch/core/packet.hpp"
#include "crunch/team/detail/instructions/padded_copy.hpp"
#include "crunch/team/detail/instructions/tensor_cores.hpp"

namespace crunch::detail::matmul {

/// The way of one factor through scratch. Its *lines* are the rows of A or the columns of B. A chunk is
/// `Squares` squares of 16 lines by 16 terms. Each keeps the orientation that it has in memory, so that it
/// can be copied in runs, and yet the way from square to square is a constant.
template <class T, int Squares>
class StagedFactor {
 public:
  static constexpr int side = TensorPlan::chunk;
  static constexpr int square_elements = side * (sizeof(T) == 4 ? 24 : 20);
  static constexpr int elements = Squares * square_elements;

  /// A lane copies from the same place in each square.
  struct Cursor {
    const T* from;
    int to;
    int lines_left;
    int term;
  };

  /// `factor` is lines by terms.
  StagedFactor(const Strided<const T>& factor, bool is_conjugated)
      : has_runs_of_terms_(std::abs(factor.strides.back()) <= std::abs(factor.strides.end()[-2])),
        is_conjugated_(is_conjugated),
        line_stride_(factor.strides.end()[-2]),
        term_stride_(factor.strides.back()),
        square_stride_(side * line_stride_),
        chunk_stride_(side * term_stride_) {
    const Strided<const T> runs = has_runs_of_terms_ ? factor : factor.transposed();
    const auto is_even = [](Index number) { return number % 2 == 0; };
    copies_pairs_ = runs.strides.back() == 1 && is_even(runs.shape.back()) &&
                    std::all_of(runs.strides.begin(), runs.strides.end() - 1, is_even) &&
                    reinterpret_cast<std::uintptr_t>(factor.data) % sizeof(Pair) == 0;
    // These put the elements of a fragment into different banks.
    const int pitch = side + (has_runs_of_terms_ ? 4 : 32 / int{sizeof(T)});
    line_step_ = has_runs_of_terms_ ? pitch : 1;
    term_step_ = has_runs_of_terms_ ? 1 : pitch;
    second_ = has_runs_of_terms_ ? Point<2>{side / 2, 0} : Point<2>{0, side / 2};
    second_from_ = side / 2 * runs.strides.end()[-2];
    second_to_ = side / 2 * pitch;
  }

  /// Within a square.
  [[nodiscard]] CRUNCH_INLINE int place(int line, int term) const {
    return line * line_step_ + term * term_step_;
  }

  [[nodiscard]] CRUNCH_INLINE T value(T element) const {
    if constexpr (is_complex<T>) element.im = negated_if(is_conjugated_, element.im);
    return element;
  }

  [[nodiscard]] CRUNCH_INLINE Cursor cursor(const Worker& lane, const T* corner, int lines) const {
    const auto first = static_cast<unsigned>(copies_pairs() ? 2 * lane.rank : lane.rank);
    const auto line = static_cast<int>(has_runs_of_terms_ ? first / side : first % side);
    const auto term = static_cast<int>(has_runs_of_terms_ ? first % side : first / side);
    return {corner + line * line_stride_ + term * term_stride_, opaque(place(line, term)),
            opaque(lines - line), opaque(term)};
  }

  /// Starts copying the next chunk, with zeros beyond the tile and beyond the `terms` that are left.
  CRUNCH_INLINE void fetch(Cursor& cursor, int terms, T* staged) const {
    if (copies_pairs()) {
      copy<Pair>(cursor, terms, staged);
    } else {
      copy<T>(cursor, terms, staged);
      copy<T>({cursor.from + second_from_, cursor.to + second_to_, cursor.lines_left - second_[0],
               cursor.term + second_[1]},
              terms, staged);
    }
    cursor.from += chunk_stride_;
  }

 private:
  using Pair = Packet<T, sizeof(T) < 16 ? 2 : 1>;
  /// Only c128 has arithmetic enough to hide the further requests, and then gains by the shorter way.
  static constexpr bool bypasses_cache = sizeof(T) == 16;
  static_assert(2 * TensorPlan::lanes == side * side);

  [[nodiscard]] CRUNCH_INLINE bool copies_pairs() const { return Pair::size == 2 && copies_pairs_; }

  template <class Unit>
  CRUNCH_INLINE void copy(const Cursor& cursor, int terms, T* staged) const {
    const int lines_left = cursor.term < terms ? cursor.lines_left : 0;
    const T* from = cursor.from;
    CRUNCH_UNROLL
    for (int square = 0; square < Squares; ++square, from += square_stride_) {
      copy_or_pad_async<bypasses_cache>(
          reinterpret_cast<Unit*>(staged + cursor.to + square * square_elements),
          reinterpret_cast<const Unit*>(from), square * side < lines_left);
    }
  }

  bool has_runs_of_terms_;
  bool is_conjugated_;
  bool copies_pairs_;
  Index line_stride_;
  Index term_stride_;
  Index square_stride_;
  Index chunk_stride_;
  /// In scratch.
  int line_step_;
  int term_step_;
  /// The way to a lane's second element if it copies no pairs: in lines and terms, in memory and in scratch.
  Point<2> second_;
  Index second_from_;
  int second_to_;
};

}  // namespace crunch::detail::matmul
