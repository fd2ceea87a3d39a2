#pragma once

#include "engine/session/store.hpp"

namespace crunch::session {

/// A graph whose inputs are all on the device, to be run with each call in one slab. That needs no passes,
/// and its kernels are planned once in a process. The bits are those that slabs would give.
class WholeCalls {
 public:
  /// Nothing if slabs would serve better, or if the working `memory` needs them.
  [[nodiscard]] static std::optional<WholeCalls> of(const graph::Graph& graph, Index memory);

  /// Gives the outputs for these elements of the inputs. It only queues the kernels, unless their items can
  /// fail. Nothing if the `store` has no room.
  [[nodiscard]] std::optional<std::vector<std::shared_ptr<Stored>>> run(
      const std::vector<std::shared_ptr<std::byte>>& inputs, Store& store) const;

 private:
  explicit WholeCalls(graph::Graph graph);

  [[nodiscard]] bool suits_one_slab(Index memory) const;

  graph::Graph graph_;
  /// For each value: the last call that takes or yields it.
  std::vector<std::size_t> last_calls_;
  /// For each call: its `stream::work_of`.
  std::vector<std::string> works_;
};

/// Throws Error if any of the `outcomes` of a call is a matrix that could not be factored.
void require_factored(const graph::Call& call, std::span<const Outcome> outcomes);

}  // namespace crunch::session
