#pragma once

#include "crunch/arrays/any_array.hpp"
#include "crunch/arrays/literal.hpp"
#include "crunch/team/machine.hpp"
#include "crunch/team/space.hpp"

namespace crunch {

/// Queues a copy between arrays of one shape and type, which don't overlap.
void copy_array(const ExecutionSpace& space, const AnyArray& from, const AnyArray& to,
                const Machine& machine = this_machine());

/// A real array takes the real part of `value`.
void fill_array(const ExecutionSpace& space, const Literal& value, const AnyArray& to,
                const Machine& machine = this_machine());

/// Writes `first`, `first + 1` and so on into a vector of f64 or i64.
void fill_ramp(const ExecutionSpace& space, Index first, const AnyArray& to);

}  // namespace crunch
