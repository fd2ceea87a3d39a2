#pragma once

#include "crunch/core/unpacking.hpp"
#include "crunch/h5/stored_type.hpp"

// What MATLAB, netCDF, TRIQS and Digital RF mean by a dataset, beyond its type and shape.
namespace crunch::h5 {

enum class Gaps { by_convention, nan, zero };

struct UnpackOptions {
  Gaps gaps = Gaps::by_convention;
  /// Ignores netCDF's attributes.
  bool raw = false;
};

/// Throws NotNumeric for a dataset whose numbers stand for something else.
void require_values(Id dataset);

[[nodiscard]] bool is_from_matlab(Id dataset);

/// Whether it says that its last axis holds a real and an imaginary part.
[[nodiscard]] bool is_marked_as_pairs(Id dataset);

[[nodiscard]] Unpacking unpacking_of(Id dataset, const StoredType& type, const UnpackOptions& options);

}  // namespace crunch::h5
