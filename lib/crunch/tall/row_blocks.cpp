#include "crunch/tall/row_blocks.hpp"

namespace crunch {

RowBlocks RowBlocks::of(Index rows, Index columns, bool is_cpu) {
  const Index own_height = is_cpu ? cpu_height : gpu_height;
  if (columns <= most_own_columns || (!is_cpu && rows <= own_height))
    return {rows, columns, std::min(rows, own_height), false};
  // A CPU gives each thread a block, while cuSOLVER needs a large one to fill the card.
  const Index height = is_cpu ? std::max(4 * columns, (Index{1} << 20) / columns)
                              : std::max(8 * columns, (Index{1} << 24) / columns);
  return {rows, columns, std::min(rows, round_up(height, 32)), true};
}

}  // namespace crunch
