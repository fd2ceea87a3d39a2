#pragma once

#include "engine/language/graph_builder.hpp"

namespace crunch::language {

/// `array` after `array[key] = value`; the `array` itself doesn't change. The value is broadcast and
/// converted as in NumPy. Throws InputError where NumPy raises.
///
/// The key is what `subscripted` takes. Where its indices repeat, the last one's value wins.
[[nodiscard]] Array assigned(const Array& array, const Object& key, const Object& value);

}  // namespace crunch::language
