#include "crunch/stream/budget.hpp"

#include <unistd.h>

#include <algorithm>

#include "crunch/stream/device.hpp"

namespace crunch::stream {
namespace {

/// Readers get this much outside --memory, so that ordinary chunks don't make a small limit fail.
const h5::ReadBudget allowance{.decode_bytes = 32 << 20, .cache_bytes = 16 << 20};

struct Chunks {
  Index sources = 0;
  Index largest_decode_bytes = 0;
};

Chunks chunks_of(const Inputs& inputs) {
  Chunks chunks;
  for (const Input& input : inputs.streamed()) {
    for (const h5::Source* source : input.sources) {
      chunks.sources += source->decode_bytes() > 0 ? 1 : 0;
      chunks.largest_decode_bytes = std::max(chunks.largest_decode_bytes, source->decode_bytes());
    }
  }
  return chunks;
}

}  // namespace

Index default_memory(int ranks_on_this_node) {
  return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 2 / ranks_on_this_node;
}

Shape grid_grain(const Layout& layout, const Inputs& inputs) {
  const std::size_t main = main_input(layout);
  const Shape chunk = inputs.streamed()[main].sources[0]->grain();
  Shape grain(layout.grid().count.size(), 1);
  const Operand& input = layout.inputs[main];
  for (std::size_t axis = 0; !input.offsets && axis < chunk.size(); ++axis) {
    if (input.axes[axis] != uncut) grain[input.axes[axis]] = ceil_div(chunk[axis], input.step(axis));
  }
  return grain;
}

SlabLimits slab_limits(const Layout& layout, const Inputs& inputs, Index memory, int threads,
                       const std::function<Footprint(const Region&)>& footprint) {
  const Chunks chunks = chunks_of(inputs);
  const Index decoding =
      std::max<Index>(0, chunks.sources * chunks.largest_decode_bytes - allowance.decode_bytes);
  // On a CPU a slab should stay in the cache from its read to its write. On a GPU it must be worth its
  // launches and copies. On both, those in flight should have a chunk for every thread.
  Index least_target = Device::is_gpu() ? 16 << 20 : 2 << 20;
  // A ragged slab must have several items of each size.
  if (layout.inputs[0].offsets) least_target = 64 << 20;
  SlabLimits limits{
      .memory = std::min(memory, Device::free_bytes() / 10 * 9),
      .target_bytes = std::clamp<Index>(chunks.largest_decode_bytes / 2 * threads, least_target, 128 << 20),
      .depth = threads == 1 ? 1 : 4,
      .grain = grid_grain(layout, inputs),
      .contiguous = layout.results,
      .footprint = [=](const Region& slab) { return footprint(slab) += {.shared = decoding}; }};
  for (std::size_t i = 0; i < layout.inputs.size(); ++i) {
    if (inputs.streamed()[i].sources[0]->decode_bytes() == 0) limits.contiguous.push_back(layout.inputs[i]);
  }
  return limits;
}

h5::ReadBudget read_budget(const Inputs& inputs, Index spare, int threads) {
  const Chunks chunks = chunks_of(inputs);
  const Index sources = std::max<Index>(chunks.sources, 1);
  const Index decoding = std::min(spare / 2, threads * sources * chunks.largest_decode_bytes);
  return {.decode_bytes = (allowance.decode_bytes + decoding) / sources,
          .cache_bytes = (allowance.cache_bytes + spare - decoding) / sources};
}

}  // namespace crunch::stream
