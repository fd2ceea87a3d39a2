#include "engine/graph/buffers.hpp"

#include <algorithm>
#include <map>

namespace crunch::graph {

void assign_buffers(Pass& pass) {
  const Shape tile(pass.grid.batch.size() + 1, 1);
  std::vector<std::size_t> last_use(pass.arrays.size());
  for (std::size_t s = 0; s < pass.steps.size(); ++s) {
    for (const int array : pass.steps[s].results) last_use[array] = s;
    for (const int array : pass.steps[s].operands) last_use[array] = s;
  }
  std::vector<bool> is_written(pass.arrays.size());
  for (const int array : pass.written) is_written[array] = true;
  // Buffers are listed with the bytes of their latest array: those in use by the last step that needs them.
  std::multimap<std::size_t, std::pair<Index, std::size_t>> in_use;
  std::multimap<Index, std::size_t> unused;
  for (std::size_t s = 0; s < pass.steps.size(); ++s) {
    for (; !in_use.empty() && in_use.begin()->first < s; in_use.erase(in_use.begin()))
      unused.insert(in_use.begin()->second);
    for (const int array : pass.steps[s].results) {
      if (is_written[array]) continue;
      // A buffer of the same size will grow with the slab as this array does, most likely.
      const Index bytes = pass.arrays[array].bytes(tile);
      auto best = unused.lower_bound(bytes);
      if (best != unused.begin() &&
          (best == unused.end() || bytes - std::prev(best)->first < best->first - bytes))
        --best;
      const std::size_t buffer = best == unused.end() ? pass.buffers.size() : unused.extract(best).mapped();
      pass.buffers.resize(std::max(pass.buffers.size(), buffer + 1));
      pass.buffers[buffer].push_back(array);
      in_use.emplace(last_use[array], std::pair(bytes, buffer));
    }
  }
}

Index Pass::buffer_bytes(std::size_t buffer, const Shape& tile) const {
  Index bytes = 0;
  for (const int i : buffers[buffer]) {
    bytes = std::max(bytes, arrays[i].bytes(tile));
  }
  return bytes;
}

Index Pass::slab_bytes(const Shape& tile) const {
  constexpr Index endless = Index{1} << 60;
  Index bytes = 0;
  for (const auto* ends : {&grid.operands, &grid.results}) {
    for (const Binding& array : *ends) {
      bytes = std::min(endless, bytes + array.bytes(tile));
    }
  }
  for (std::size_t buffer = 0; buffer < buffers.size(); ++buffer)
    bytes = std::min(endless, bytes + buffer_bytes(buffer, tile));
  return bytes;
}

}  // namespace crunch::graph
