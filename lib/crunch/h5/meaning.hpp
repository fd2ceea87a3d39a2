#pragma once

#include <string>
#include <vector>

#include "crunch/core/unpacking.hpp"
#include "crunch/h5/stored_type.hpp"

// Packed values and gaps, by the CF conventions (sections 2.5.1 and 8.1). Where those leave room, the netCDF4
// package decides. Digital RF marks gaps with HDF5's own fill value.
namespace crunch::h5 {

enum class Gaps { by_convention, nan, zero };

struct UnpackOptions {
  Gaps gaps = Gaps::by_convention;
  /// Ignores netCDF's attributes and dimensions.
  bool raw = false;
};

/// What a dataset's stored numbers stand for.
struct Meaning {
  Unpacking unpacking{};
  /// Whether `scale_factor` or `add_offset` has a type that calls for double precision.
  bool needs_double = false;
  /// Whether `unpacking.marks[0]` is netCDF's default for the type, and not an attribute.
  bool has_default_fill = false;
  /// Whether it takes more to read than `scale_factor`, `add_offset`, `_FillValue` and `_Unsigned = "true"`.
  /// Version 0.1.0 knew only those, so its shards and partial results must not be mixed with ours.
  bool needs_full_cf = false;
  /// Predicates about attributes that are not applied, or may not mean what they say.
  std::vector<std::string> warnings{};

  /// The text that follows "NAME has N gaps".
  [[nodiscard]] std::string what_becomes_of_gaps() const;

  /// Equal for datasets that have the same element and the same gaps.
  [[nodiscard]] std::string rules() const;
};

[[nodiscard]] Meaning meaning_of(Id dataset, const StoredType& type, const UnpackOptions& options);

}  // namespace crunch::h5
