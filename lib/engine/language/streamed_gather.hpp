#pragma once

#include "engine/language/graph_builder.hpp"
#include "engine/language/run_cutter.hpp"
#include "engine/ops/indexing/gather.hpp"

namespace crunch::language {

/// The gather that these `settings` describe, but for their line and runs. Neither array is empty.
///
/// A slab has the indexed axes whole if those are short, or fit the memory and are mostly needed. Otherwise
/// the indices are asked for, and each slab reads only the run that its own name. Many indices in no order
/// are sorted first, and what they fetch is then put back into their order.
[[nodiscard]] Array gathered(const Array& source, const Array& indices, ops::GatherSettings settings);

/// The same by one call, with the `settings` as they are.
[[nodiscard]] Array gather_call(const Array& source, const Array& indices, ops::GatherSettings settings);

/// The same, in the runs into which the `cutter` has grouped the first axis of the `indices`.
[[nodiscard]] Array gather_in_runs(const Array& source, const Array& indices, ops::GatherSettings settings,
                                   const RunCutter& cutter);

}  // namespace crunch::language
