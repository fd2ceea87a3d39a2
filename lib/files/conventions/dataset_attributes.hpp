#pragma once

#include <optional>
#include <string>
#include <vector>

#include "files/hdf5/stored_type.hpp"

// What MATLAB, netCDF and TRIQS mean by a dataset, beyond its type and shape. For packed values and
// gaps, see encoding.hpp.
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

/// A text such as "-9999" or "0, 100" counts too. No values if the attribute is missing, or holds something
/// else.
[[nodiscard]] Numbers numbers_in(Id object, const char* name);

/// Nothing if the attribute is missing. Throws InputError if it is not one number.
[[nodiscard]] std::optional<long double> one_number_in(Id object, const char* name);

/// Throws InputError about an attribute that would change the values, but is not what is `wanted`.
[[noreturn]] void refuse_attribute(const char* name, const char* wanted);

/// What the dataset says that its values are measured in, or empty.
[[nodiscard]] std::string units_of(Id dataset);

}  // namespace crunch::h5
