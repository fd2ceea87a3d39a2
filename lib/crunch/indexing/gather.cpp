#include "crunch/indexing/gather.hpp"

#include "crunch/indexing/detail/gather_rows.hpp"
#include "crunch/team/detail/profiling.hpp"

namespace crunch {

void gather(const ExecutionSpace& space, const Gather& shape, const void* source, const Index* indices,
            void* out, Fault* fault, const Machine& machine) {
  const ProfilingRegion region("crunch::gather");
  if (shape.is_along_axis && shape.window != 1) throw std::invalid_argument("windows have one index each");
  const Index place_bytes = shape.inner * shape.element_bytes;
  const detail::GatheredRows rows{.source = static_cast<const std::byte*>(source),
                                  .indices = indices,
                                  .out = static_cast<std::byte*>(out),
                                  .fault = fault,
                                  .outer = shape.outer,
                                  .places = shape.places,
                                  .row_bytes = shape.window * place_bytes,
                                  .source_outer_stride = shape.held * place_bytes,
                                  .source_place_stride = place_bytes,
                                  .indexed_bytes = shape.is_along_axis ? shape.element_bytes : 0,
                                  .length = shape.length,
                                  .first = shape.first,
                                  .starts = shape.held - shape.window + 1};
  if (rows.outer * rows.places * rows.row_bytes == 0) return;
  if (rows.starts < 1) throw std::invalid_argument("the source of a gather must hold one window");
  if constexpr (!on_gpu) {
    if (machine.is_cpu) return detail::gather_on_cpu(space, rows);
  }
  detail::linked(detail::gather_on_gpu)(space, machine, rows);
}

}  // namespace crunch
