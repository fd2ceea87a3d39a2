#pragma once

#include "engine/language/function_table.hpp"

namespace crunch::language {

/// A bare `sum`, `min`, `max` or `round` of an array is NumPy's. For other arguments, this gives what
/// Python's own function gives, as for `min(len(x), 256)`, or throws InputError if the call could mean
/// either. Nothing where NumPy's applies.
[[nodiscard]] std::optional<Object> builtin_result(Builder& builder, const std::string& name,
                                                   const CallArguments& arguments);

}  // namespace crunch::language
