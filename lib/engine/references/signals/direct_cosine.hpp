#pragma once

#include "crunch/cosine/options.hpp"
#include "engine/references/sample.hpp"

namespace crunch::reference {

/// Sums the definition for some values of one line. The error is relative to a typical value.
[[nodiscard]] Deviation check_cosine_transform(const ItemArray& in, const ItemArray& out,
                                               const CosineOptions& options, bool is_double);

}  // namespace crunch::reference
