#pragma once

// Kokkos Views as the arrays that launchers take.

#include "crunch/core/operand_check.hpp"
#include "crunch/core/strided.hpp"
#include "crunch/team/space.hpp"

namespace crunch {

template <class V>
concept KokkosView = requires { typename V::traits::memory_space; };

#ifndef CRUNCH_KOKKOS_DECLARED_ONLY

namespace detail {

template <class T>
struct OwnElement {
  using Type = T;
};
template <class R>
struct OwnElement<Kokkos::complex<R>> {
  using Type = Complex<R>;
};
template <class T>
struct OwnElement<const T> {
  using Type = const typename OwnElement<T>::Type;
};

}  // namespace detail

/// The working type of a View: f32, f64, c64 or c128.
template <KokkosView V>
using ElementOf = typename detail::OwnElement<typename V::non_const_value_type>::Type;

/// The elements of a View in any layout with strides. Those of `Kokkos::complex` are seen as `Complex`.
template <KokkosView V>
[[nodiscard]] auto strided(const V& view) {
  static_assert(Kokkos::SpaceAccessibility<ExecutionSpace, typename V::memory_space>::accessible,
                "the View must be in memory that the default execution space can reach");
  using T = typename detail::OwnElement<typename V::value_type>::Type;
  if (reinterpret_cast<std::uintptr_t>(view.data()) % alignof(T) != 0)
    refuse_call("crunch::strided", "the elements of a View must be aligned to their size");
  Strided<T> array{reinterpret_cast<T*>(view.data()), {}, {}};
  for (int axis = 0; axis < int{V::traits::rank}; ++axis) {
    array.shape.push_back(static_cast<Index>(view.extent(axis)));
    array.strides.push_back(static_cast<Index>(view.stride(axis)));
  }
  return array;
}

#endif

/// The operands of a launcher, of which some are Views.
template <class... Operands>
concept WithViews = (KokkosView<Operands> || ...);

namespace detail {

/// It becomes whichever kind of array a launcher wants.
template <class T>
struct ViewOperand {
  Strided<T> array;

  template <class U>
    requires std::is_convertible_v<T*, U*>
  operator Strided<U>() const {  // NOLINT(google-explicit-constructor)
    return {array.data, array.shape, array.strides};
  }

  template <class R>
    requires std::is_convertible_v<decltype(planes(std::declval<Strided<T>>()).re), R*>
  operator Planes<R>() const {  // NOLINT(google-explicit-constructor)
    const auto own = planes(array);
    return {own.re, own.im, own.shape, own.strides};
  }
};

template <class Operand>
decltype(auto) unviewed(const Operand& operand) {
  if constexpr (KokkosView<Operand>) {
    const auto array = strided(operand);
    return ViewOperand<std::remove_pointer_t<decltype(array.data)>>{array};
  } else {
    return operand;
  }
}

}  // namespace detail
}  // namespace crunch
