#pragma once

#include <cstddef>

#include "crunch/indexing/scatter.hpp"
#include "crunch/team/gpu/linked.hpp"

namespace crunch::detail {

/// A scatter as the copying of rows of bytes.
struct ScatteredRows {
  ScatterShape shape;
  const std::byte* source;
  const Index* places;
  const std::byte* values;
  std::byte* out;

  [[nodiscard]] Index row_bytes() const { return shape.inner * shape.element_bytes; }
  [[nodiscard]] Index value_rows() const { return shape.has_one_value ? 1 : shape.count; }
};

void scatter_on_cpu(const ExecutionSpace& space, const ScatteredRows& rows);
CRUNCH_GPU_CODE void scatter_on_gpu(const ExecutionSpace& space, const ScatteredRows& rows,
                                    std::uint32_t* writers);

}  // namespace crunch::detail
