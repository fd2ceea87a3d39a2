#pragma once

#include "engine/language/object.hpp"

// The arrays of a loop's rounds as one view. The rounds of `x[2 * i : 2 * i + 8]` are the windows of x that
// begin at every second place, along a new first axis.
namespace crunch::session {

using Rounds = std::vector<language::Array>;

/// Throws the InputError after which rounds are left as they are.
void require_pattern(bool holds);

[[nodiscard]] Shape with_first(Index first, Shape rest);

/// If `view` only puts the axes of a value of this `shape` in another order, and adds or drops some of length
/// 1: the view of it that is the value.
[[nodiscard]] std::optional<ops::View> inverse_of(const ops::View& view, const Shape& shape);

/// The same `view` of each round of a `batch`.
[[nodiscard]] language::Array seen_in_each_round(const language::Array& batch, const ops::View& view);

/// Stacks `rounds` that differ from the `first` only in where they begin. If the `count` is more than the
/// `rounds`, they go on as they began.
[[nodiscard]] language::Array views_of_one_value(const language::Array& first, Rounds rounds, Index count);

}  // namespace crunch::session
