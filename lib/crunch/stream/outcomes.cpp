#include "crunch/stream/outcomes.hpp"

#include <algorithm>

#include "crunch/stream/layout.hpp"

namespace crunch::stream {

static_assert(sizeof(Outcome) == 1 && Outcome{} == Outcome::done);

Outcomes::Outcomes(const sys::File& partial, const Region& shard)
    : shard_(batch_of(shard)), stored_(partial, Journal::outcomes_offset(partial), shard_.count, 1) {}

Tally Outcomes::record(const Region& slab, std::span<const Outcome> outcomes) const {
  const Tally tally{.failed = std::ranges::count(outcomes, Outcome::failed),
                    .ill_conditioned = std::ranges::count(outcomes, Outcome::ill_conditioned)};
  if (tally.failed > 0) stored_.write(batch_of(slab).within(shard_), std::as_bytes(outcomes).data());
  return tally;
}

bool Outcomes::has_failed(const Region& item) const {
  Outcome outcome{};
  stored_.read(select(batch_of(item).within(shard_)), reinterpret_cast<std::byte*>(&outcome));
  return outcome == Outcome::failed;
}

Shape Outcomes::failed_items(const Shape& batch) const {
  const Shape strides = dense_strides(batch);
  const Partition tiles(shard_, run_tile(shard_.count, 1 << 20));
  Shape failed;
  for (Index t = 0; t < tiles.size(); ++t) {
    const Region tile = tiles[t];
    std::vector<Outcome> outcomes(tile.size());
    stored_.read(select(tile.within(shard_)), reinterpret_cast<std::byte*>(outcomes.data()));
    for (Index i = 0; i < std::ssize(outcomes); ++i) {
      if (outcomes[i] != Outcome::failed) continue;
      failed.push_back(offset_of(tile.start, strides) + offset_of(unravel(i, tile.count), strides));
    }
  }
  return failed;
}

}  // namespace crunch::stream
