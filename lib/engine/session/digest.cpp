#include "engine/session/digest.hpp"

#include <fmt/core.h>

#include "engine/stream/steps.hpp"
#include "files/publishing/digest.hpp"

namespace crunch::session {

std::string digest_of(const graph::Graph& graph, const std::vector<graph::Output>& outputs,
                      const std::map<graph::ValueId, graph::ValueId>& plain_forms,
                      const std::function<std::string(graph::ValueId)>& digest_of_input) {
  std::vector<bool> is_needed(graph.value_count());
  for (const graph::Output& output : outputs) is_needed[output.value] = true;
  for (graph::ValueId id = graph.value_count() - 1; id >= 0; --id) {
    const auto call = graph.origin(id);
    if (!is_needed[id] || !call) continue;
    if (plain_forms.contains(id)) {
      is_needed[plain_forms.at(id)] = true;
      continue;
    }
    for (const graph::ValueId operand : graph.calls()[*call].operands) is_needed[operand] = true;
  }
  std::vector<std::uint64_t> digests(graph.value_count());
  for (graph::ValueId id = 0; id < graph.value_count(); ++id) {
    if (!is_needed[id]) continue;
    if (plain_forms.contains(id)) {
      digests[id] = digests[plain_forms.at(id)];
      continue;
    }
    std::string text = fmt::format("{} {} ", to_string(graph.value(id).shape), graph.value(id).type.name());
    if (const auto number = graph.origin(id)) {
      const graph::Call& call = graph.calls()[*number];
      text += fmt::format("{} {}", id - call.results[0], stream::work_of(call));
      for (const graph::ValueId operand : call.operands) text += fmt::format(" {:x}", digests[operand]);
    } else {
      text += digest_of_input(id);
    }
    digests[id] = output::digest(text);
  }
  std::string all;
  for (const graph::Output& output : outputs)
    all += fmt::format("{} {:016x}\n", output.suffix, digests[output.value]);
  return all;
}

std::string digest_of(const Stored& stored) {
  constexpr Index piece_bytes = 1 << 20;
  std::string piece;
  std::string digests;
  for (Index done = 0; done < stored.bytes(); done += piece_bytes) {
    piece.resize(std::min(piece_bytes, stored.bytes() - done));
    stored.copy_out(done, reinterpret_cast<std::byte*>(piece.data()), std::ssize(piece));
    // This hash takes eight bytes at a time.
    digests += fmt::format("{:016x}", std::hash<std::string>()(piece));
  }
  return output::digest_text(digests);
}

}  // namespace crunch::session
