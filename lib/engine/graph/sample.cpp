#include "engine/graph/sample.hpp"

#include <memory>

namespace crunch::graph {

Values load_values(std::span<const std::byte> stored, Element element) {
  Values values(stored.size() / element.bytes());
  with_number(element, [&]<class S>(S) {
    const auto* in = reinterpret_cast<const S*>(stored.data());
    for (c128& value : values) {
      if constexpr (std::is_integral_v<S>) {
        value = value_of_integer(in[0]);
      } else {
        value = {value_of(in[0]), element.is_complex ? value_of(in[1]) : 0};
      }
      in += element.parts();
    }
  });
  return values;
}

void store_values(const Values& values, Element element, std::byte* stored) {
  with_number(element, [&]<class S>(S) {
    auto* out = reinterpret_cast<S*>(stored);
    for (const c128 value : values) {
      if constexpr (std::is_integral_v<S>) {
        *out++ = static_cast<S>(integer_in(value));
      } else if constexpr (std::is_floating_point_v<S>) {
        *out++ = static_cast<S>(value.re);
        if (element.is_complex) *out++ = static_cast<S>(value.im);
      }
    }
  });
}

ItemArray array_of(const Shape& shape, Values values) {
  const auto held = std::make_shared<const Values>(std::move(values));
  return {shape, [held, strides = dense_strides(shape)](const Region& region) {
            Values part;
            if (region.size() == 0) return part;
            part.reserve(region.size());
            const Index run = region.count.empty() ? 1 : region.count.back();
            const auto first = held->begin() + offset_of(region.start, strides);
            Shape outer(region.count.empty() ? 0 : region.count.size() - 1);
            do {
              part.insert(part.end(), first + offset_of(outer, strides),
                          first + offset_of(outer, strides) + run);
            } while (advance(outer, region.count));
            return part;
          }};
}

}  // namespace crunch::graph
