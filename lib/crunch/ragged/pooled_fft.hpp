#pragma once

#include <functional>

#include "crunch/fft/lines.hpp"
#include "crunch/ragged/kernel.hpp"

namespace crunch {

/// Transforms complex items of one length straight from their blocks. It owns its tables.
using PooledFft = std::function<void(const ExecutionSpace&, const ItemList&)>;

/// Empty if no single kernel takes this length.
template <class R>
[[nodiscard]] PooledFft make_pooled_fft(const ExecutionSpace& space, const FftPlan& plan,
                                        Direction<R> direction, const Machine& machine);

}  // namespace crunch
