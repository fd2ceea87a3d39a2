#pragma once

// The reduction within a crew or a team. Its terms lie in scratch, and an order fixes how they are combined,
// so the bits depend neither on the number of lanes nor on which lane gave a term.
//
// Many terms are combined in two stages. Branch b takes the terms b, b + branches, b + 2 branches and so on,
// and leaves its result in the place of term b. The total combines those results in the same manner.

#include <algorithm>

#include "crunch/core/packet.hpp"
#include "crunch/team/tiles.hpp"

namespace crunch {

/// Zero must change no result of either.
struct Sum {
  template <class T>
  CRUNCH_INLINE T operator()(const T& a, const T& b) const {
    return a + b;
  }
};

struct Largest {
  template <class T>
  CRUNCH_INLINE T operator()(const T& a, const T& b) const {
    return std::max(a, b);
  }
};

/// ((0 + t0) + t1) + t2 and so on.
struct InOrder {
  int terms;
  int branches = terms;

  template <class T, class Combine>
  CRUNCH_INLINE T branch(const T* values, int stride, int first, Combine combine) const {
    T result{};
    for (int i = first; i < terms; i += branches) result = combine(result, values[i * stride]);
    return result;
  }

  template <class T, class Combine>
  CRUNCH_INLINE T total(const T* values, int stride, Combine combine) const {
    return InOrder{branches, 1}.branch(values, stride, 0, combine);
  }
};

/// InOrder in one stage, with a load for each packet of terms. They must be aligned, and have no stride.
struct InPackets {
  int terms;

  /// The terms, and the zeros that fill their last packet.
  template <class T>
  [[nodiscard]] CRUNCH_INLINE static constexpr int room(int terms) {
    return round_up(terms, Packet<T>::size);
  }

  template <class T, class Combine>
  CRUNCH_INLINE T total(const T* values, int /*stride*/, Combine combine) const {
    T result{};
    for (int i = 0; i < terms; i += Packet<T>::size) {
      const Packet<T> packet = *reinterpret_cast<const Packet<T>*>(values + i);
      CRUNCH_UNROLL
      for (int k = 0; k < Packet<T>::size; ++k) result = combine(result, packet.values[k]);
    }
    return result;
  }
};

/// The upper half of the terms is added to the lower half, until one is left: (t0 + t2) + (t1 + t3). Both
/// numbers are powers of two, and `Branches` changes no bit.
template <int Terms, int Branches = Terms>
struct ByHalves {
  static constexpr int terms = Terms;
  static constexpr int branches = Branches;
  static_assert((Terms & (Terms - 1)) == 0 && Terms % Branches == 0);

  template <class T, class Combine>
  CRUNCH_INLINE T branch(const T* values, int stride, int first, Combine combine) const {
    return fold<Terms / Branches>(values + first * stride, Branches * stride, combine);
  }

  template <class T, class Combine>
  CRUNCH_INLINE T total(const T* values, int stride, Combine combine) const {
    return fold<Branches>(values, stride, combine);
  }

 private:
  template <int Count, class T, class Combine>
  CRUNCH_INLINE static T fold(const T* values, int step, Combine combine) {
    if constexpr (Count == 1) {
      return *values;
    } else {
      return combine(fold<Count / 2>(values, 2 * step, combine),
                     fold<Count / 2>(values + step, 2 * step, combine));
    }
  }
};

/// A view of the terms of one reduction. Its steps are `give`, `gather` and `total`, with a barrier between
/// them. An order with a branch for each term needs no `gather`.
template <class T, class Order, class Combine = Sum>
class Reduction {
 public:
  CRUNCH_INLINE Reduction(T* terms, const Order& order, int stride = 1)
      : terms_(terms), order_(order), stride_(stride) {}

  /// For InPackets. One lane calls it, at any time up to the phase of the first `give`.
  CRUNCH_INLINE void pad() const {
    for (int i = order_.terms; i % Packet<T>::size != 0; ++i) terms_[i] = T{};
  }

  CRUNCH_INLINE void give(int term, const T& value) const { terms_[term * stride_] = value; }

  CRUNCH_INLINE void gather(int branch) const {
    give(branch, order_.branch(terms_, stride_, branch, Combine{}));
  }

  /// Gathers the branches that fall to a lane of the crew.
  CRUNCH_INLINE void gather(const Worker& lane) const {
    for_each_index(lane, order_.branches, [&](int branch) CRUNCH_INLINED { gather(branch); });
  }

  /// Any lane may ask for it.
  [[nodiscard]] CRUNCH_INLINE T total() const { return order_.total(terms_, stride_, Combine{}); }

 private:
  T* terms_;
  Order order_;
  int stride_;
};

}  // namespace crunch
