#pragma once

#include "base/layout/region.hpp"

namespace crunch::stream {

/// Regions of the grid, cut into slabs that are numbered through.
class Slabs {
 public:
  Slabs(const std::vector<Region>& regions, const Shape& tile) {
    for (const Region& region : regions) {
      partitions_.emplace_back(region, tile);
      size_ += partitions_.back().size();
    }
  }

  [[nodiscard]] Index size() const { return size_; }

  [[nodiscard]] Region operator[](Index number) const {
    auto partition = partitions_.begin();
    for (; number >= partition->size(); ++partition) number -= partition->size();
    return (*partition)[number];
  }

  /// A few regions, in order, that cover exactly the slabs from `number` on.
  [[nodiscard]] std::vector<Region> from(Index number) const {
    std::vector<Region> regions;
    for (const Partition& partition : partitions_) {
      for (const Region& region : partition.from(number)) regions.push_back(region);
      number -= std::min(number, partition.size());
    }
    return regions;
  }

 private:
  std::vector<Partition> partitions_;
  Index size_ = 0;
};

}  // namespace crunch::stream
