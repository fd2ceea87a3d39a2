#include "crunch/indexing/scatter.hpp"

#include "crunch/core/error.hpp"
#include "crunch/indexing/detail/scattered_rows.hpp"
#include "crunch/team/detail/profiling.hpp"
#include "crunch/team/work_space.hpp"

namespace crunch {

Index Scatter::bytes(Index held) const { return machine_.is_cpu ? 0 : held * Index{sizeof(std::uint32_t)}; }

void Scatter::reserve(const ExecutionSpace& space, Index held) {
  if (!machine_.is_cpu) writers_ = allocate_work<std::uint32_t>(space, "crunch::scatter::writers", held);
}

void Scatter::operator()(const ExecutionSpace& space, const ScatterShape& shape, const void* source,
                         const Index* places, const void* values, void* out) const {
  const ProfilingRegion region("crunch::Scatter");
  const detail::ScatteredRows rows{shape, static_cast<const std::byte*>(source), places,
                                   static_cast<const std::byte*>(values), static_cast<std::byte*>(out)};
  if (shape.outer * shape.held * shape.inner == 0) return;
  if constexpr (!on_gpu) {
    if (machine_.is_cpu) return detail::scatter_on_cpu(space, rows);
  }
  require_reserved(shape.held <= std::ssize(writers_));
  detail::linked(detail::scatter_on_gpu)(space, rows, writers_.data());
}

}  // namespace crunch
