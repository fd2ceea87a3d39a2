#include "crunch/arrays/detail/tiles.hpp"

namespace crunch::detail::arrays {

Tiles plan_tiles(const MapReduction& reduction, int packets, int packet_elements) {
  const auto log_of = [](int power) { return std::countr_zero(static_cast<unsigned>(power)); };
  const int strands = reduction.blocks.plan.strands;
  const int packet = packet_elements * reduction.parts;
  Tiles tiles{static_cast<int>(reduction.blocks.outer),
              static_cast<int>(reduction.blocks.terms),
              static_cast<int>(reduction.blocks.inner),
              log_of(strands),
              log_of(reduction.parts),
              log_of(packet)};
  const int inner = tiles.inner;
  const int block = 1 << tiles.log_block();
  const int block_terms = std::min(tiles.terms, block);
  const bool are_runs_aligned = tiles.terms * inner % packet == 0 && strands * inner % packet == 0;
  const int room = packets * packet - (are_runs_aligned ? 0 : packet - 1);
  // A row of several strands is shorter than this, and even a team of one warp has room for it.
  constexpr int wide_row = 2 * ReducePlan::full_row;

  tiles.box_terms = block_terms;
  tiles.is_one_run = strands * inner < wide_row || block_terms * inner <= room;
  if (tiles.is_one_run) {
    if (tiles.terms * inner <= room) {
      // The last step of a long axis may have fewer terms than strands, but each strand needs room for its
      // sum.
      tiles.box_outer =
          std::clamp(room / (std::max(tiles.terms, strands > 1 ? 4 * strands : 1) * inner), 1, tiles.outer);
      tiles.box_terms = tiles.terms;
    } else if (block_terms * inner <= room) {
      tiles.box_terms = room / (block * inner) * block;
    }
    tiles.round_terms = tiles.box_terms * inner <= room
                            ? tiles.box_terms
                            : even_part(ceil_div(block_terms, strands), room / (strands * inner)) * strands;
    tiles.box_inner = Divisor(inner);
    tiles.run_packets = Divisor(packets);
    tiles.pitch = inner;
    tiles.tile_values = packets * packet;
  } else {
    const int spare = inner % packet == 0 ? 0 : 1;
    const int most = std::max(packets / block_terms, wide_row / packet) - spare;
    const int width = even_part(ceil_div(inner, packet), most);
    tiles.round_terms = even_part(block_terms, packets / (width + spare));
    tiles.box_inner = Divisor(width * packet);
    tiles.run_packets = Divisor(width + spare);
    // So each value has the place within its packet that it has in the array.
    tiles.pitch = (width + spare) * packet + inner % packet;
    tiles.tile_values = tiles.round_terms * tiles.pitch + packet;
  }
  tiles.box_blocks = Divisor(ceil_div(tiles.box_terms, block));
  tiles.across_terms = Divisor(ceil_div(tiles.terms, tiles.box_terms));
  tiles.across_inner = Divisor(ceil_div(inner, tiles.box_inner.value()));
  return tiles;
}

}  // namespace crunch::detail::arrays
