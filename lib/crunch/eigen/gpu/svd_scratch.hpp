#pragma once

// What the steps of detail/by_gram.hpp share.

#include "crunch/eigen/detail/by_gram.hpp"
#include "crunch/eigen/gpu/team_jacobi.hpp"
#include "crunch/team/scratch.hpp"

namespace crunch::eigen {

/// Beside A's largest element. A shorter column is replaced by noise, and its singular value is zero.
template <class T>
inline constexpr double least_length = sizeof(Real<T>) == 8 ? 0x1p-200 : 0x1p-80;

/// What the steps tell each other of a column of B.
template <class W>
struct alignas(16) ColumnNotes {
  /// Before the round, and at the end.
  double square;
  /// The size of the errors that its elements get.
  double noise;
  /// At the end: the phase of its two vectors, and its place in falling order.
  W phase;
  int place;
  /// Of the ruled vector, as leading words: the largest square, and the first element within 1% of that,
  /// which is counted from the end.
  std::uint32_t peak;
  std::uint32_t leader;
};

template <class W>
class SvdScratch {
 public:
  [[nodiscard]] static int bytes(const GramSvdPlan& plan) {
    return sizeof(Fixed) + 2 * plan.pairs() * sizeof(ColumnNotes<W>) +
           std::max(4 * Square<W>::elements(2 * plan.pairs()) * sizeof(W),
                    2 * Square<W>::elements(2 * plan.pairs()) * sizeof(W) + plan.lanes * sizeof(double));
  }

  CRUNCH_INLINE SvdScratch(Scratch scratch, const GramSvdPlan& plan)
      : fixed_(scratch[Slot<Fixed>{}]), side_(2 * plan.pairs()) {}

  [[nodiscard]] CRUNCH_INLINE std::uint32_t* peak() const { return &fixed_->peak; }
  [[nodiscard]] CRUNCH_INLINE std::uint32_t* poll() const { return &fixed_->poll; }
  [[nodiscard]] CRUNCH_INLINE PlaneRotation<W>* rotations() const { return fixed_->rotations; }
  [[nodiscard]] CRUNCH_INLINE ColumnNotes<W>& notes(int k) const {
    return reinterpret_cast<ColumnNotes<W>*>(fixed_ + 1)[k];
  }

  [[nodiscard]] CRUNCH_INLINE Square<W> v() const { return square(0); }
  [[nodiscard]] CRUNCH_INLINE Square<W> j() const { return square(1); }
  [[nodiscard]] CRUNCH_INLINE Square<W> g() const { return square(2); }
  [[nodiscard]] CRUNCH_INLINE Square<W> spare() const { return square(3); }
  /// After the last round: one for each lane.
  [[nodiscard]] CRUNCH_INLINE double* sums() const { return reinterpret_cast<double*>(g().data); }

 private:
  struct Fixed {
    PlaneRotation<W> rotations[GramSvdPlan::most_columns / 2];
    std::uint32_t peak;
    std::uint32_t poll;
  };

  [[nodiscard]] CRUNCH_INLINE Square<W> square(int number) const {
    return {reinterpret_cast<W*>(&notes(side_)) + number * Square<W>::elements(side_), side_};
  }

  Fixed* fixed_;
  int side_;
};

}  // namespace crunch::eigen
