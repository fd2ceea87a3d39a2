#pragma once

// What a reduction does with its terms, for a GPU's lanes and a CPU's loops alike. A reducer `take`s the
// terms of a strand into a value and a place, `merge`s those of two strands, and `store`s those of a block.

#include <limits>
#include <variant>

#include "crunch/arrays/detail/elements.hpp"
#include "crunch/arrays/reduce_plan.hpp"
#include "crunch/team/detail/batch.hpp"

namespace crunch::detail::arrays {

/// A dense array of a reducer's values `(outer, terms, inner)`, whose blocks each give a result.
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

/// Sums integers modulo 2^64. A SumTree adds doubles, so it gets the sum of a block in limbs, whose sums stay
/// exact for 2^37 blocks.
struct WholeAdder {
  using Value = u64;
  static constexpr bool has_places = false;
  static constexpr u64 neutral = 0;
  static constexpr int limbs = 4;
  static constexpr int limb_bits = 64 / limbs;

  /// As for an Adder.
  double* partial;
  u64* out;

  [[nodiscard]] CRUNCH_INLINE u64 term(u64 element) const { return element; }
  CRUNCH_INLINE static void take(u64& sum, int& /*place*/, u64 term, int /*its_place*/) { sum += term; }
  CRUNCH_INLINE static void merge(u64& sum, int& /*place*/, u64 other, int /*its_place*/) { sum += other; }

  CRUNCH_INLINE void store(const Term& first, u64 sum, int /*place*/) const {
    if (partial == nullptr) {
      out[first[term_result]] = sum;
      return;
    }
    for (int limb = 0; limb < limbs; ++limb, sum >>= limb_bits) {
      partial[first[term_result] * limbs + limb] = static_cast<int>(sum % (1U << limb_bits));
    }
  }
};

/// Multiplies in f64, c128 or u64, which wraps.
template <class T>
struct Multiplier {
  using Value = T;
  static constexpr bool has_places = false;

  T* out;
  /// Whether `out` is really an array of single precision.
  bool rounds = false;

  [[nodiscard]] CRUNCH_INLINE T term(T element) const { return element; }
  CRUNCH_INLINE static void take(T& product, int& /*place*/, T term, int /*its_place*/) {
    product = product * term;
  }
  CRUNCH_INLINE static void merge(T& product, int& /*place*/, T other, int /*its_place*/) {
    product = product * other;
  }

  CRUNCH_INLINE void store(const Term& first, T product, int /*place*/) const {
    if constexpr (!std::is_integral_v<T>) {
      // As in an Adder.
      constexpr double nan = std::numeric_limits<double>::quiet_NaN();
      const c128 parts = scalar_cast<c128>(product);
      product =
          scalar_cast<T>(c128{parts.re == parts.re ? parts.re : nan, parts.im == parts.im ? parts.im : nan});
      using Single = std::conditional_t<is_complex<T>, c64, f32>;
      if (rounds) {
        reinterpret_cast<Single*>(out)[first[term_result]] = scalar_cast<Single>(product);
        return;
      }
    }
    out[first[term_result]] = product;
  }
};

/// The best term of the steps so far.
template <class R>
struct Leader {
  std::conditional_t<std::is_integral_v<R>, R, double> value;
  Index place;
};

/// Finds the first least term, or the first NaN. The greatest is the least of the negated terms, or among
/// integers of the inverted ones. Integers are i64, and u64 has their order once its top bit is inverted.
template <class R>
struct Finder {
  using Value = R;
  static constexpr bool has_places = true;
  static constexpr R neutral =
      std::is_integral_v<R> ? std::numeric_limits<R>::max() : std::numeric_limits<R>::infinity();

  /// A factor, or the bits that are inverted.
  R sign;
  Index inner;
  /// The place of term 0 in the whole axis, unless the terms are candidates that bring their `places`.
  Index origin;
  const Index* places = nullptr;
  /// Each of these may be null.
  const Leader<R>* earlier = nullptr;
  Leader<R>* leaders = nullptr;
  void* out_values = nullptr;
  Index* out_places = nullptr;
  double* out_double_places = nullptr;
  /// Of an integer in `out_values`.
  int value_bytes = sizeof(R);

  /// It is its own inverse.
  [[nodiscard]] CRUNCH_INLINE R term(R element) const {
    if constexpr (std::is_integral_v<R>) {
      return sign ^ element;
    } else {
      return sign * element;
    }
  }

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
    Index where =
        places != nullptr ? places[first[term_input] + place * inner] : origin + first[term_place] + place;
    if (earlier != nullptr && !beats(best, static_cast<R>(earlier[at].value))) {
      best = static_cast<R>(earlier[at].value);
      where = earlier[at].place;
    }
    if (leaders != nullptr) leaders[at] = {best, where};
    if (out_places != nullptr) out_places[at] = where;
    if (out_double_places != nullptr) out_double_places[at] = static_cast<double>(where);
    if (out_values == nullptr) return;
    if constexpr (std::is_integral_v<R>) {
      with_bytes<8>(value_bytes, [&](auto bytes) CRUNCH_INLINED {
        using Narrow = Raw<decltype(bytes)::value>;
        static_cast<Narrow*>(out_values)[at] = static_cast<Narrow>(term(best));
      });
    } else {
      static_cast<R*>(out_values)[at] = term(best);
    }
  }
};

/// What a strand begins with.
template <class Reducer>
CRUNCH_INLINE typename Reducer::Value neutral_of() {
  if constexpr (std::is_same_v<Reducer, Multiplier<typename Reducer::Value>>) {
    return scalar_cast<typename Reducer::Value>(1);
  } else {
    return Reducer::neutral;
  }
}

/// In the order of the bytes of their values.
using AnyReducer = std::variant<Adder<f32>, Finder<f32>, Adder<f64>, Finder<f64>, WholeAdder, Finder<i64>,
                                Multiplier<u64>, Multiplier<f64>, Multiplier<c128>>;

/// What becomes of the values of a Map that has no result. They are a box of a step's terms.
struct MapReduction {
  AnyReducer reducer;
  /// The box.
  Blocks blocks;
  /// Of its first term. It has no offset in an input.
  Term origin;
  /// A complex element is two values of an Adder.
  int parts;
};

}  // namespace crunch::detail::arrays
