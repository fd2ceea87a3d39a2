#include "engine/graph/sample.hpp"

#include <memory>

namespace crunch::graph {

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
