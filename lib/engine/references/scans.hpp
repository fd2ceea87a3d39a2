#pragma once

#include "crunch/core/type.hpp"
#include "crunch/scan/recurrence.hpp"
#include "engine/references/sample.hpp"

namespace crunch::reference {

/// The first of the `sums` is that of the `first_terms` first `terms`, and each further one has a term more.
[[nodiscard]] Deviation check_running_sums(Type type, const Values& terms, Index first_terms,
                                           const Values& sums);

/// The outputs for the `samples`, with each operation rounded to `type`. It leaves the `state` after them.
Values run_in_order(const Recurrence& recurrence, Type type, Values& state, const Values& samples);

/// For values that come from the very same operations.
[[nodiscard]] Deviation check_equal(Type type, const Values& found, const Values& expected);

}  // namespace crunch::reference
