#pragma once

#include <optional>
#include <string>
#include <vector>

#include "files/reading/dataset.hpp"

// The mappings of a virtual dataset, as the library understands them.
namespace crunch::h5 {

/// The elements that one source gives to a virtual dataset.
struct Mapping {
  /// As the virtual dataset names it; see `find_source_file`.
  std::string file;
  std::string path;
  /// The library's selections.
  Handle in_virtual;
  Handle in_source;
  /// Whether it takes as much along one axis as the source has.
  bool grows = false;

  [[nodiscard]] bool touches(const Hyperslab& hyperslab) const;

  /// Whether a source of this shape has all that is taken from it.
  [[nodiscard]] bool fits(const Shape& source_shape) const;

  /// Whether both selections are slices, with the same extents apart from axes of one element.
  [[nodiscard]] bool is_slice(const Shape& virtual_shape, const Shape& source_shape) const;

  /// For a mapping that is a slice.
  [[nodiscard]] Piece piece(const Shape& virtual_shape, Dataset source) const;
};

/// One that numbers its sources with "%b" becomes a mapping for each of them.
[[nodiscard]] std::vector<Mapping> mappings_of(const Dataset& dataset);

/// Looks where the library does, in its order.
[[nodiscard]] std::optional<std::string> find_source_file(const std::string& name,
                                                          const std::string& virtual_file);

/// The files of growing mappings that a writer has marked. The library needs them to tell the dataset's
/// shape, and can't open them by itself.
[[nodiscard]] std::vector<Handle> open_live_sources(Id dataset);

/// The folders that an environment variable of the library lists, for a dataset in `file`.
[[nodiscard]] std::vector<std::string> prefixes(const char* variable, const std::string& file);

}  // namespace crunch::h5
