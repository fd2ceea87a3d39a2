#pragma once

#include <functional>
#include <string>
#include <vector>

#include "crunch/stream/inputs.hpp"

namespace crunch::ops {

/// A taper of `length` values: a named one, periodic as in `scipy.signal.get_window`, or the dataset at an
/// address.
[[nodiscard]] std::vector<double> make_window(const std::string& name_or_address, Index length,
                                              stream::Inputs& inputs);

/// A named window for any length. Throws InputError for another name.
[[nodiscard]] std::function<std::vector<double>(Index)> named_window(const std::string& name);

}  // namespace crunch::ops
