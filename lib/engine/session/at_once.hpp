#pragma once

#include "engine/session/store.hpp"

namespace crunch::session {

/// Computes the outputs of a `graph` whose `inputs` are all on the device, each call in one slab. That needs
/// no passes, and its kernels are planned once in a process. It only queues them, unless their items can
/// fail.
///
/// Nothing if slabs would serve better, or if the memory needs them. The bits are the same either way.
[[nodiscard]] std::optional<std::vector<std::shared_ptr<Stored>>> compute_at_once(
    const graph::Graph& graph, const std::vector<std::shared_ptr<Stored>>& inputs, Store& store);

/// Throws Error if any of the `outcomes` of a call is a matrix that could not be factored.
void require_factored(const graph::Call& call, std::span<const Outcome> outcomes);

}  // namespace crunch::session
