#pragma once

#include "crunch/indexing/fault.hpp"
#include "crunch/team/machine.hpp"
#include "crunch/team/space.hpp"

namespace crunch {

/// `out[o, p, w, i] = source[o, indices[p] + w, i]`, for dense arrays of any type.
struct Gather {
  Index element_bytes = 4;
  /// The extents of `out`.
  Index outer = 1;
  Index places = 0;
  Index window = 1;
  Index inner = 1;
  /// A negative index counts back from here.
  Index length = 0;
  /// `source` has only `held` places of its middle axis, from `first` on.
  Index first = 0;
  Index held = length;
  /// Whether the indices are `[o, p, i]`, as those of `numpy.take_along_axis` are. The window is then 1.
  bool is_along_axis = false;
};

/// Queues the gather. An index whose window is not all held is noted in `fault`, and is not followed.
void gather(const ExecutionSpace& space, const Gather& shape, const void* source, const Index* indices,
            void* out, Fault* fault, const Machine& machine = this_machine());

}  // namespace crunch
