#include "engine/stream/budget.hpp"

#include <algorithm>

#include "engine/stream/device.hpp"

#include "engine/graph/runs.hpp"

namespace crunch::stream {
namespace {

/// Readers get this much outside --memory, so that ordinary chunks don't make a small limit fail.
const sys::ReadBudget allowance{.decode_bytes = 32 << 20, .cache_bytes = 16 << 20};

struct Chunks {
  Index sources = 0;
  Index largest_decode_bytes = 0;
};

Chunks chunks_of(const std::vector<Parts>& reads) {
  Chunks chunks;
  for (const Parts& parts : reads) {
    for (const Source* source : parts) {
      chunks.sources += source->decode_bytes() > 0 ? 1 : 0;
      chunks.largest_decode_bytes = std::max(chunks.largest_decode_bytes, source->decode_bytes());
    }
  }
  return chunks;
}

Index least_slab_bytes(const graph::Grid& grid, int threads) {
  // A ragged slab must have several items of each size.
  if (!grid.operands.empty() && grid.operands[0].offsets) return 64 << 20;
  // On a GPU a slab must be worth its launches and copies. On a CPU, each thread's part of it should stay in
  // the cache from its read to its write, and yet be worth waking the thread for.
  return Device::is_gpu() ? 16 << 20 : std::clamp<Index>(threads, 2, 128) << 20;
}

}  // namespace

Shape grid_grain(const graph::Grid& grid, const std::vector<Parts>& reads) {
  Shape grain(grid.batch.size() + 1, 1);
  const graph::Binding& main = grid.main_array();
  if (reads.empty() || main.offsets) return grain;
  const Parts& parts = reads[&main - grid.operands.data()];
  const Shape chunk = parts.empty() ? Shape{} : parts[0]->grain();
  for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
    const graph::Tie& tie = main.ties[axis];
    if (tie.axis != graph::untied) grain[tie.axis] = tie.places_for(chunk[axis]);
  }
  return grain;
}

Index least_decoding_bytes(const std::vector<Parts>& reads) {
  const Chunks chunks = chunks_of(reads);
  return std::max<Index>(0, chunks.sources * chunks.largest_decode_bytes - allowance.decode_bytes);
}

SlabLimits slab_limits(const graph::Grid& grid, const std::vector<Parts>& reads,
                       const std::vector<graph::Binding>& writes, Index memory, int threads,
                       const std::function<Footprint(const Shape&)>& footprint) {
  const Chunks chunks = chunks_of(reads);
  const Index decoding = least_decoding_bytes(reads);
  // The slabs in flight should have a chunk for every thread.
  const Index chunk_for_each = chunks.largest_decode_bytes / 2 * threads;
  SlabLimits limits{
      .memory = memory,
      .target_bytes = std::clamp<Index>(chunk_for_each, least_slab_bytes(grid, threads), 128 << 20),
      .depth = threads == 1 ? 1 : 4,
      .grain = grid_grain(grid, reads),
      .contiguous = writes,
      .footprint = [=](const Shape& tile) { return footprint(tile) += {.shared = decoding}; }};
  for (std::size_t i = 0; i < reads.size(); ++i) {
    if (!reads[i].empty() && reads[i][0]->decode_bytes() == 0) limits.contiguous.push_back(grid.operands[i]);
  }
  // Slabs that never cross the bus need no pinned memory.
  if (Device::is_gpu() && writes.empty() &&
      std::ranges::all_of(reads, [](const Parts& parts) { return parts.empty(); }))
    limits.target_bytes = 256 << 20;
  return limits;
}

sys::ReadBudget read_budget(const std::vector<Parts>& reads, Index spare, int threads) {
  const Chunks chunks = chunks_of(reads);
  const Index sources = std::max<Index>(chunks.sources, 1);
  const Index decoding = std::min(spare / 2, threads * sources * chunks.largest_decode_bytes);
  return {.decode_bytes = (allowance.decode_bytes + decoding) / sources,
          .cache_bytes = (allowance.cache_bytes + spare - decoding) / sources};
}

void expect_reads(const graph::Grid& grid, const std::vector<Parts>& reads, const Region& region,
                  const sys::ReadBudget& budget) {
  for (std::size_t i = 0; i < reads.size(); ++i) {
    const graph::Binding& operand = grid.operands[i];
    // If the pass reads a value at two places, its source can't be promised that each element is read once.
    const bool is_read_once = std::ranges::count(reads, reads[i]) == 1;
    sys::ReadBudget own = budget;
    own.is_sparse = std::ranges::any_of(operand.ties, [](const graph::Tie& tie) {
      return tie.runs() != nullptr && !tie.runs()->are_dense();
    });
    for (Source* source : reads[i]) {
      source->expect(is_read_once ? operand.part(region) : whole(operand.shape), own, operand.overlap());
    }
  }
}

}  // namespace crunch::stream
