#include "crunch/selection/gpu/network.hpp"
#include "crunch/team/detail/elementwise.hpp"

namespace crunch::detail {
namespace {

/// What the kernels of both kinds of pass have in common.
template <class Key>
struct TileKernel {
  using Network = TeamNetwork<Key>;
  using Spread = typename Network::Spread;
  static constexpr int max_lanes = Network::lanes;
  static constexpr int registers = 64;

  SortPass pass;
  KeyOrder<Key> order{pass.type};

  /// Calls `body(j, offset)` for each key of a lane's Spread that is no padding.
  template <class Body>
  CRUNCH_INLINE void for_each_held(const Worker& lane, const TileSpan& span, const Body& body) const {
    if (span.rows * span.length == sort_tile) {
      CRUNCH_UNROLL
      for (int j = 0; j < Network::held; ++j) body(j, lane.rank + j * Network::lanes);
      return;
    }
    const int row_bits = pass.tiles.row_bits;
    const int padding = (1 << row_bits) - span.length;
    CRUNCH_UNROLL
    for (int j = 0; j < Network::held; ++j) {
      const int slot = lane.rank + j * Network::lanes;
      const int row = slot >> row_bits;
      if (row < span.rows && (slot & ((1 << row_bits) - 1)) < span.length) body(j, slot - row * padding);
    }
  }

  CRUNCH_INLINE void store(const Lanes& lanes, const Network& network, const TileSpan& span) const {
    Key* const to = static_cast<Key*>(pass.to) + span.first;
    lanes.opaque().each([&](const Worker& lane) CRUNCH_INLINED {
      Spread hand;
      network.take(lane, hand);
      if (pass.is_last) {
        CRUNCH_UNROLL
        for (Key& key : hand.keys) key = order.bits(key);
      }
      for_each_held(lane, span, [&](int j, int offset) CRUNCH_INLINED { to[offset] = hand.keys[j]; });
    });
  }
};

template <class Key>
struct SortTiles : TileKernel<Key> {
  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const TeamNetwork<Key> network(scratch[Slot<Key>{}]);
    const TileSpan span = this->pass.tiles.span(lanes.team().rank);
    const Key* const from = static_cast<const Key*>(this->pass.from) + span.first;
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      typename TeamNetwork<Key>::Spread hand;
      CRUNCH_UNROLL
      for (Key& key : hand.keys) key = this->order.bits(last_key<Key>);
      this->for_each_held(lane, span, [&](int j, int offset) CRUNCH_INLINED { hand.keys[j] = from[offset]; });
      CRUNCH_UNROLL
      for (Key& key : hand.keys) key = this->order.key(key);
      network.put(lane, hand);
    });
    network.sort(lanes, this->pass.tiles.row_bits);
    this->store(lanes, network, span);
  }
};

template <class Key>
struct FindSplits {
  SortPass pass;

  CRUNCH_INLINE void operator()(const Offsets<1>& tile) const {
    const RunPair<Key> runs(pass, static_cast<int>(tile[0]));
    pass.splits[tile[0]] = runs.split(runs.before, 0, runs.before);
  }
};

/// The first run's part rises from the beginning of the tile, and the second's from its end.
template <class Key>
struct MergeTiles : TileKernel<Key> {
  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const SortPass& pass = this->pass;
    const TeamNetwork<Key> network(scratch[Slot<Key>{}]);
    const int tile = lanes.team().rank;
    const TileSpan span = pass.tiles.span(tile);
    const RunPair<Key> runs(pass, tile);
    const bool ends_pair = runs.before + span.length == runs.first_length + runs.second_length;
    const int begin = pass.splits[tile];
    const int rising = (ends_pair ? runs.first_length : pass.splits[tile + 1]) - begin;
    const int falling = span.length - rising;
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      const Key* const first = runs.first + begin + lane.rank;
      const Key* const second = runs.second + (runs.before - begin) - lane.rank;
      typename TeamNetwork<Key>::Spread hand;
      CRUNCH_UNROLL
      for (int j = 0; j < TeamNetwork<Key>::held; ++j) {
        const int step = j * TeamNetwork<Key>::lanes;
        hand.keys[j] = last_key<Key>;
        if (step < rising - lane.rank) hand.keys[j] = first[step];
        if (sort_tile - 1 - step < falling + lane.rank) hand.keys[j] = second[sort_tile - 1 - step];
      }
      hand.order_bits(0, sort_tile_bits);
      network.put(lane, hand);
    });
    network.finish_merge(lanes);
    this->store(lanes, network, span);
  }
};

template <class Key>
void launch_sort_pass(const ExecutionSpace& space, const SortPass& pass, const Machine& machine) {
  const Launch launch{pass.tiles.count(), TeamNetwork<Key>::lanes, TeamNetwork<Key>::scratch_bytes,
                      machine.lane_order};
  if (pass.run == 0) return launch_teams("crunch::sort::tiles", space, launch, SortTiles<Key>{{pass}});
  launch_elementwise("crunch::sort::splits", space, coordinates<1>({launch.teams}), FindSplits<Key>{pass});
  launch_teams("crunch::sort::merge", space, launch, MergeTiles<Key>{{pass}});
}

}  // namespace

void sort_pass_on_gpu(const ExecutionSpace& space, const SortPass& pass, const Machine& machine) {
  with_key(pass.type, [&]<class Key>(Key /*zero*/) { launch_sort_pass<Key>(space, pass, machine); });
}

}  // namespace crunch::detail
