#pragma once

#include "crunch/core/strided.hpp"
#include "crunch/team/machine.hpp"
#include "crunch/team/space.hpp"

namespace crunch {

inline constexpr Index max_median_terms = (Index{1} << 31) - 1;

/// Queues `numpy.median` of `x`, `[..., terms]`, into `out`, `[...]`: the middle value, or the mean of the
/// two middle ones, or NaN if any value is. There are from 1 to `max_median_terms` terms, of f32 or f64, at
/// any strides. It needs no work space.
template <class R>
void median(const ExecutionSpace& space, const Strided<const R>& x, const Strided<R>& out,
            const Machine& machine = this_machine());

}  // namespace crunch
