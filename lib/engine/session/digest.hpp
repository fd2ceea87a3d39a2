#pragma once

#include <functional>

#include <map>

#include "engine/session/store.hpp"

namespace crunch::session {

/// A text that tells the `outputs` of a graph from any that have other values. It covers each call that they
/// come from, and what `digest_of_input` says of each input. Other calls and the numbers of the values don't
/// change it, and neither does what is known already. A value with a plain form counts as that.
[[nodiscard]] std::string digest_of(const graph::Graph& graph, const std::vector<graph::Output>& outputs,
                                    const std::map<graph::ValueId, graph::ValueId>& plain_forms,
                                    const std::function<std::string(graph::ValueId)>& digest_of_input);

/// The same for the elements of an array.
[[nodiscard]] std::string digest_of(const Stored& stored);

}  // namespace crunch::session
