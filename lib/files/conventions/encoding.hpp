#pragma once

#include <string>
#include <vector>

#include "base/layout/unpacking.hpp"
#include "files/hdf5/stored_type.hpp"

// Packed values and gaps, by the CF conventions (sections 2.5.1 and 8.1). Where those leave room, the netCDF4
// package decides. Digital RF marks gaps with HDF5's own fill value.
namespace crunch::h5 {

/// What the user wants of gaps. With `fill` they follow the conventions too, and elements that were never
/// written read as the fill value.
enum class Gaps { by_convention, nan, zero, fill };

struct UnpackOptions {
  Gaps gaps = Gaps::by_convention;
  /// Ignores all attributes that change the values, and netCDF's dimensions.
  bool raw = false;
};

/// What becomes of elements that were never written.
enum class Unwritten { fill, gaps, refused };

/// What a dataset's stored numbers stand for.
struct Encoding {
  /// After the `unpacking`, each channel is multiplied by a scale of its own, and the offset is added.
  struct Channels {
    std::vector<double> scales{};
    int axis = 0;
    double offset = 0;
  };

  Unpacking unpacking{};
  Channels channels{};
  Unwritten unwritten = Unwritten::fill;
  /// Whether the fill value is a gap, or NaN, so that elements which were never written show as such.
  bool fills_with_gaps = false;
  /// Of the values. Empty if they are not known.
  std::string units{};
  /// Whether `scale_factor` or `add_offset` has a type that calls for double precision.
  bool needs_double = false;
  /// Whether `unpacking.marks[0]` is netCDF's default for the type, and not an attribute.
  bool has_default_fill = false;

  /// Whether the rule depends on an element's place.
  [[nodiscard]] bool needs_host() const { return !channels.scales.empty() || unwritten == Unwritten::gaps; }

  /// The text that follows "NAME has N gaps".
  [[nodiscard]] std::string what_becomes_of_gaps() const;

  /// Equal for datasets that have the same element and the same gaps.
  [[nodiscard]] std::string rules() const;
};

[[nodiscard]] Encoding encoding_of(Id dataset, const StoredType& type, const UnpackOptions& options);

}  // namespace crunch::h5
