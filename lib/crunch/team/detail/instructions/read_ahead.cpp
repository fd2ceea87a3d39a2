#include "crunch/team/detail/instructions/read_ahead.hpp"

namespace crunch {

ReadAhead::ReadAhead(const void* start, Index bytes, Index team_bytes, Index block_bytes) {
  // An H100 drops what is asked for more than a few MiB ahead, and then reads it twice.
  constexpr Index lead_bytes = 1 << 20;
  constexpr Index most_block_bytes = 2 << 20;
  if (block_bytes > most_block_bytes || team_bytes == 0) return;
  const Index lead = lead_bytes + block_bytes;
  first_ = reinterpret_cast<std::uintptr_t>(start) + lead;
  team_bytes_ = static_cast<int>(team_bytes);
  teams_ =
      static_cast<int>(std::clamp<Index>((bytes - lead - Index{2} * alignment) / team_bytes, 0, 1 << 30));
}

}  // namespace crunch
