#pragma once

// A matrix in work space, and the steps that come before and after its decomposition.

#include "crunch/eigen/detail/numbers.hpp"
#include "crunch/eigen/detail/plan.hpp"
#include "crunch/team/lockstep.hpp"

namespace crunch {

/// The work space of one item, of the sizes that its plan states.
template <class T>
struct EigenWork {
  T* matrices;
  T* vectors;
};

namespace eigen {

template <class T>
struct Columns {
  T* data;
  int pitch;
  int rows;
  /// The lanes that share a column.
  int width;

  CRUNCH_INLINE T* operator[](int j) const { return data + j * pitch; }
};

/// Calls `put(i, j, value(i, j))` for each place of a matrix, with neighbouring lanes along a row or `down` a
/// column.
template <class Crew, class Value, class Put>
CRUNCH_INLINE void for_each_element(const Crew& crew, const Divisor& rows, const Divisor& columns, bool down,
                                    const Value& value, const Put& put) {
  if constexpr (std::is_same_v<Crew, Solo>) {
    // A lone lane needs no divisions. It takes a few columns at a time, which suits either layout.
    constexpr int band = 8;
    for (int first = 0; first < columns.value(); first += band) {
      const int end = std::min(first + band, columns.value());
      for (int i = 0; i < rows.value(); ++i) {
        for (int j = first; j < end; ++j) put(i, j, value(i, j));
      }
    }
  } else {
    const Divisor near = down ? rows : columns;
    const auto at = [&](int k, const auto& call, const auto&... more) CRUNCH_INLINED {
      const Division place = near.divide(k);
      return call(down ? place.remainder : place.quotient, down ? place.quotient : place.remainder, more...);
    };
    crew.assign(
        0, rows.value() * columns.value(), [&](int k) CRUNCH_INLINED { return at(k, value); },
        [&](int k, const auto& element) CRUNCH_INLINED { at(k, put, element); });
  }
}

template <class Group, class T>
CRUNCH_INLINE Real<T> peak_between(const Group& group, const T* column, int begin, int end) {
  using R = Real<T>;
  return group.template reduce<R, Greater>(
      begin, end, [&](int i, const R& peak) CRUNCH_INLINED { return max(peak, peak_of(column[i])); });
}

/// Divides `a` by the unit that it returns. A matrix that is not finite becomes zero, so that no NaN steers a
/// loop. `spare` holds n reals.
template <class Crew, class T>
CRUNCH_INLINE Unit<Real<T>> normalise(const Crew& crew, const Columns<T>& a, int n, Real<T>* spare) {
  using R = Real<T>;
  crew.for_each_group(a.width, 0, n, [&](const auto& group, int j) CRUNCH_INLINED {
    const R peak = peak_between(group, a[j], 0, a.rows);
    group.single([&]() CRUNCH_INLINED { spare[j] = peak; });
  });
  crew.barrier();
  const auto unit = Unit<R>::of(peak_between(crew, spare, 0, n));
  const R factor = 1 / unit.value;
  crew.for_each_group(a.width, 0, n, [&](const auto& group, int j) CRUNCH_INLINED {
    group.fill(a[j], 0, a.rows,
               [&](int i) CRUNCH_INLINED { return choose(unit.is_finite(), a[j][i] * factor, T{}); });
  });
  crew.barrier();
  return unit;
}

/// The place of `key(j)` in rising order. Equal keys keep their order.
template <class Key>
CRUNCH_INLINE auto place_among(int n, int j, const Key& key) {
  using R = decltype(key(0));
  const R own = key(j);
  R place = 0;
  for (int i = 0; i < n; ++i) place = place + choose(i < j ? key(i) <= own : key(i) < own, R(1), R(0));
  return place;
}

/// Turns a unit vector so that its first element within 1% of the largest magnitude is real and positive,
/// and returns the factor. The largest alone would leave the choice to rounding in a vector such as (1, -1).
template <class Group, class T>
CRUNCH_INLINE T fix_phase(const Group& group, T* vector, int length) {
  using R = Real<T>;
  const R enough =
      R(0.99 * 0.99) * group.template reduce<R, Greater>(0, length, [&](int i, const R& most) CRUNCH_INLINED {
        return max(most, add_square(vector[i]));
      });
  if constexpr (std::is_same_v<Group, Solo> && std::floating_point<R>) {
    int pivot = 0;
    while (pivot + 1 < length && add_square(vector[pivot]) < enough) ++pivot;
    const R size = sqrt(add_square(vector[pivot]));
    const T factor = divided(conj(vector[pivot]), size);
    group.fill(vector, 0, length, [&](int i) CRUNCH_INLINED { return vector[i] * factor; });
    vector[pivot] = scalar_cast<T>(size);
    return factor;
  } else {
    // It is counted from the end, so that the first is the greatest.
    const R pivot = group.template reduce<R, Greater>(0, length, [&](int i, const R& most) CRUNCH_INLINED {
      return max(most, choose(enough <= add_square(vector[i]), R(length - i), R(0)));
    });
    const T element = group.template reduce<T>(0, length, [&](int i, const T& found) CRUNCH_INLINED {
      return choose(pivot == R(length - i), vector[i], found);
    });
    const R size = sqrt(add_square(element));
    const T factor = divided(conj(element), size);
    group.fill(vector, 0, length, [&](int i) CRUNCH_INLINED {
      return choose(pivot == R(length - i), scalar_cast<T>(size), vector[i] * factor);
    });
    return factor;
  }
}

/// Calls `store(i, places[j], a(i, j))` for each element.
template <class Crew, class T, class Store>
CRUNCH_INLINE void store_columns(const Crew& crew, const Columns<T>& a, const Divisor& rows,
                                 const Divisor& columns, bool down, const Real<T>* places,
                                 const Truth<T>& is_good, const Store& store) {
  for_each_element(
      crew, rows, columns, down, [&](int i, int j) CRUNCH_INLINED { return result_or_nan(is_good, a[j][i]); },
      [&](int i, int j, const T& element) CRUNCH_INLINED { store(i, as_index(places[j]), element); });
}

}  // namespace eigen
}  // namespace crunch
