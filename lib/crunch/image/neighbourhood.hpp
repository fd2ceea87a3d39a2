#pragma once

#include <string>

#include "crunch/image/detail/plan.hpp"
#include "crunch/team/buffer.hpp"

namespace crunch {

/// A box of a larger array, which is stored by itself in row-major order.
template <class Data>
struct ArrayPart {
  Data* data;
  Shape start;
  Shape shape;
};

/// The filters of `scipy.ndimage`: each output is a statistic of the elements around its place.
///
/// It is planned for the whole shapes, and then computes any box of the outputs, always to the same bits.
class NeighbourhoodFilter {
 public:
  /// Plans, and touches no device memory. Throws InputError if the footprints are past a limit.
  NeighbourhoodFilter(Type type, const Shape& input, const Shape& output, const NeighbourhoodOptions& options,
                      const Machine& machine = this_machine());

  /// The memory of its tables.
  [[nodiscard]] Index bytes() const;
  void reserve(const ExecutionSpace& space);

  /// `in` holds every element that `out` needs, also by way of an edge. Both have all channels, and the same
  /// places along the axes that aren't filtered.
  void operator()(const ExecutionSpace& space, const ArrayPart<const void>& in,
                  const ArrayPart<void>& out) const;

  [[nodiscard]] std::string describe() const;

 private:
  detail::TilePlan plan_;
  Buffer<detail::Term> terms_;
  Buffer<detail::TilePass> passes_;
};

}  // namespace crunch
