#pragma once

// What a reduction does with its terms, for a GPU's lanes and a CPU's loops alike. A reducer `take`s the
// terms of a strand into a value and a place, `merge`s those of two strands, and `store`s those of a block.

#include <limits>

#include "crunch/arrays/reduce_plan.hpp"
#include "crunch/team/detail/batch.hpp"

namespace crunch::detail::arrays {

/// A dense array of reals `(outer, terms, inner)`, whose blocks each give a result.
struct Blocks {
  ReducePlan plan;
  Index outer;
  Index terms;
  Index inner;
  /// Between the results of neighbours along the outer axis, and between those of neighbouring blocks.
  Index outer_pitch;
  Index block_pitch;

  /// No terms are one block too.
  [[nodiscard]] Index count() const { return std::max<Index>(ceil_div(terms, plan.block()), 1); }
};

/// Of a term: its offset, that of its block's result, and its place along the reduced axis.
enum TermOffset { term_input, term_result, term_place, term_offset_count };
using Term = Offsets<term_offset_count>;

template <class R>
struct Adder {
  using Value = R;
  static constexpr bool has_places = false;
  static constexpr R neutral = 0;

  /// Sums of blocks go to `partial`, or if that is null, to `out`.
  double* partial;
  R* out;

  [[nodiscard]] CRUNCH_INLINE R term(R element) const { return element; }
  CRUNCH_INLINE static void take(R& sum, int& /*place*/, R term, int /*its_place*/) { sum += term; }
  CRUNCH_INLINE static void merge(R& sum, int& /*place*/, R other, int /*its_place*/) { sum += other; }

  CRUNCH_INLINE void store(const Term& first, R sum, int /*place*/) const {
    // Which of two NaNs a sum keeps depends on the order in which the compiler wrote its operands.
    if (sum != sum) sum = std::numeric_limits<R>::quiet_NaN();
    if (partial != nullptr) {
      partial[first[term_result]] = sum;
    } else {
      out[first[term_result]] = sum;
    }
  }
};

/// The best term of the steps so far.
struct Leader {
  double value;
  double place;
};

/// Finds the first least term, or the first NaN. The greatest is the least of the negated terms.
template <class R>
struct Finder {
  using Value = R;
  static constexpr bool has_places = true;
  static constexpr R neutral = std::numeric_limits<R>::infinity();

  R sign;
  Index inner;
  /// The place of term 0 in the whole axis, unless the terms are candidates that bring their `places`.
  Index origin;
  const double* places = nullptr;
  /// Each of these may be null.
  const Leader* earlier = nullptr;
  Leader* leaders = nullptr;
  R* out_values = nullptr;
  double* out_places = nullptr;

  [[nodiscard]] CRUNCH_INLINE R term(R element) const { return sign * element; }

  [[nodiscard]] CRUNCH_INLINE static bool beats(R a, R b) { return !(a >= b) & (b == b); }

  CRUNCH_INLINE static void take(R& best, int& place, R term, int its_place) {
#if CRUNCH_ON_DEVICE
    const bool wins = beats(term, best);
    best = wins ? term : best;
    place = wins ? its_place : place;
#else
    // The same in two choices, which is the form that GCC vectorises.
    const R lesser = term >= best ? best : term;
    const int its = term >= best ? place : its_place;
    place = best == best ? its : place;
    best = best == best ? lesser : best;
#endif
  }

  CRUNCH_INLINE static void merge(R& best, int& place, R other, int its_place) {
    const bool wins = beats(other, best) | (!beats(best, other) & (its_place < place));
    best = wins ? other : best;
    place = wins ? its_place : place;
  }

  CRUNCH_INLINE void store(const Term& first, R best, int place) const {
    const Index at = first[term_result];
    double where = places != nullptr ? places[first[term_input] + place * inner]
                                     : static_cast<double>(origin + first[term_place] + place);
    if (earlier != nullptr && !beats(best, static_cast<R>(earlier[at].value))) {
      best = static_cast<R>(earlier[at].value);
      where = earlier[at].place;
    }
    if (leaders != nullptr) leaders[at] = {best, where};
    if (out_values != nullptr) out_values[at] = sign * best;
    if (out_places != nullptr) out_places[at] = where;
  }
};

}  // namespace crunch::detail::arrays
