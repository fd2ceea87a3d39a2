#pragma once

#include "crunch/fft/detail/lines.hpp"
#include "crunch/team/detail/batch.hpp"
#include "crunch/team/detail/instructions/read_ahead.hpp"

namespace crunch::detail {

/// For teams that each read `team_lines` successive lines of `batch`, which is made from `lines`. It does
/// nothing unless they go through the input in order, and use all of it.
template <class R>
[[nodiscard]] ReadAhead reading_ahead(const Lines<R>& lines, const Batch<3>& batch, int team_lines);

}  // namespace crunch::detail
