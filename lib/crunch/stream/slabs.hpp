#pragma once

#include "crunch/core/region.hpp"

namespace crunch::stream {

/// Regions of the grid, cut into slabs that are numbered through.
class Slabs {
 public:
  Slabs(const std::vector<Region>& regions, const Shape& tile) {
    for (const Region& region : regions) {
      tilings_.emplace_back(region, tile);
      size_ += tilings_.back().size();
    }
  }

  [[nodiscard]] Index size() const { return size_; }

  [[nodiscard]] Region operator[](Index number) const {
    auto tiling = tilings_.begin();
    for (; number >= tiling->size(); ++tiling) number -= tiling->size();
    return (*tiling)[number];
  }

  /// A few regions, in order, that cover exactly the slabs from `number` on.
  [[nodiscard]] std::vector<Region> from(Index number) const {
    std::vector<Region> regions;
    for (const Tiling& tiling : tilings_) {
      for (const Region& region : tiling.from(number)) regions.push_back(region);
      number -= std::min(number, tiling.size());
    }
    return regions;
  }

 private:
  std::vector<Tiling> tilings_;
  Index size_ = 0;
};

}  // namespace crunch::stream
