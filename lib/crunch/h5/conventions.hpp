#pragma once

#include <string>
#include <vector>

#include "crunch/h5/stored_type.hpp"

// What MATLAB, netCDF, TRIQS and NWB mean by a dataset, beyond its type and shape. For packed values and
// gaps, see meaning.hpp.
namespace crunch::h5 {

/// Throws NotNumeric for a dataset whose numbers stand for something else.
void require_values(Id dataset);

[[nodiscard]] bool is_from_matlab(Id dataset);

/// Whether it says that its last axis holds a real and an imaginary part.
[[nodiscard]] bool is_marked_as_pairs(Id dataset);

/// An attribute of integers, booleans or floating-point numbers.
struct Numbers {
  /// The type holds every 64-bit integer exactly.
  std::vector<long double> values{};
  Element element{};
};

/// No values if the attribute is missing, or holds something else.
[[nodiscard]] Numbers numbers_in(Id object, const char* name);

/// The names of what NWB has beside a dataset to turn its numbers into their unit, unless that changes
/// nothing.
[[nodiscard]] std::vector<std::string> nwb_conversions(Id dataset);

}  // namespace crunch::h5
