#include "files/publishing/outcomes.hpp"

#include <algorithm>

namespace crunch::output {

static_assert(sizeof(Outcome) == 1 && Outcome{} == Outcome::done, "what was never written must read as done");

Troubles troubles_in(const sys::FileArray& outcomes, const Shape& shape) {
  const Partition tiles(whole(shape), run_tile(shape, 1 << 20));
  Troubles troubles;
  for (Index t = 0; t < tiles.size(); ++t) {
    std::vector<Outcome> found(tiles[t].size());
    outcomes.read(select(tiles[t]), reinterpret_cast<std::byte*>(found.data()));
    const Index first = offset_of(tiles[t].start, dense_strides(shape));
    for (Index i = 0; i < std::ssize(found); ++i) {
      if (found[i] == Outcome::done) continue;
      if (has_failed(found[i])) troubles.failed.push_back(first + i);
      troubles.bad_right_sides += found[i] == Outcome::failed_right_side ? 1 : 0;
      troubles.ill_conditioned += found[i] == Outcome::ill_conditioned ? 1 : 0;
    }
  }
  return troubles;
}

}  // namespace crunch::output
