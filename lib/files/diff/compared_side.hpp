#pragma once

#include <array>
#include <cmath>

#include "files/arrays/array.hpp"

namespace crunch::diff {

[[nodiscard]] inline bool is_packed(const Unpacking& unpacking) {
  return unpacking.scale != 1 || unpacking.offset != 0;
}

/// Some stored elements of one side, and how they become the values that are compared.
struct Side {
  Element element;
  /// Null if the stored numbers are the values.
  const Unpacking* unpacking;
  /// Whether unpacked values are rounded to single precision, as the other side's have been.
  bool rounds_to_single;
  const std::byte* data = nullptr;

  [[nodiscard]] const std::byte* at(Index i) const { return data + i * element.bytes(); }
  [[nodiscard]] bool fits_double() const { return element.number == Number::floating || element.width < 8; }

  [[nodiscard]] Side from(const std::byte* first) const {
    return {element, unpacking, rounds_to_single, first};
  }

  template <class R>
  void load(Index first, Index count, Complex<R>* out) const {
    with_number(element, [&]<class S>(S) {
      const auto* in = reinterpret_cast<const S*>(at(first));
      if (unpacking != nullptr) return unpack(in, count, out);
      for (Index i = 0; i < count; ++i, in += element.parts()) {
        out[i] = {static_cast<R>(value_of(in[0])), element.is_complex ? static_cast<R>(value_of(in[1])) : 0};
      }
    });
  }

  template <class S, class R>
  void unpack(const S* in, Index count, Complex<R>* out) const {
    const Unpacker<S> unpacker(*unpacking);
    const Index numbers_at_once = unpacking->element.parts();
    for (Index i = 0; i < count; ++i, in += element.parts()) {
      std::array<double, 3> parts{};
      for (Index part = 0; part < element.parts(); part += numbers_at_once)
        unpacker(in + part, parts.data() + part);
      const auto refined = [&](int part) -> R {
        if (rounds_to_single) {
          // Without `volatile`, GCC 12 drops the rounding of a vectorised pair.
          const volatile auto single = static_cast<float>(parts[part]);
          return single;
        }
        if (fits_double() || std::isnan(parts[part]) || part >= element.parts()) return parts[part];
        return static_cast<R>(value_of(in[part])) * unpacking->scale +
               (part % numbers_at_once == 0 ? unpacking->offset : 0);
      };
      out[i] = {refined(0), refined(1)};
    }
  }
};

[[nodiscard]] inline Side side_of(const h5::Array& own, const h5::Array& other) {
  const bool is_other_single = !is_packed(other.unpacking()) && other.element().number == Number::floating &&
                               other.element().width == 4;
  return {own.element(), own.unpacking().is_plain() ? nullptr : &own.unpacking(),
          is_packed(own.unpacking()) && !own.working_type().is_double && is_other_single};
}

}  // namespace crunch::diff
