#pragma once

#include <string>
#include <vector>

#include "base/layout/offsets.hpp"
#include "base/layout/region.hpp"
#include "base/layout/types.hpp"
#include "files/codecs/filter.hpp"
#include "files/hdf5/attributes.hpp"
#include "files/hdf5/result_names.hpp"
#include "files/writing/netcdf_output.hpp"

namespace crunch::sys {
class FileArray;
class ThreadPool;
}  // namespace crunch::sys

namespace crunch::h5 {

/// A dataset in another file that is a region of a virtual one.
struct VirtualPart {
  std::string file;
  std::string path;
  Region region;
};

/// One dataset of a result.
struct ResultArray {
  std::string path;
  Shape shape;
  Type type;
  /// The name of the result that it belongs to, with which its path begins.
  std::string result;
  /// If there are any, the dataset is virtual.
  std::vector<VirtualPart> parts{};
  /// What it has beyond the report, which all datasets of a result share.
  Attributes attributes{};
  /// For a ragged result, whose elements are a flat array until it is published. It then becomes
  /// variable-length, or gets the dataset NAME_offsets.
  ItemOffsets offsets{};
  bool is_variable_length = false;
  /// Whether the result may get the dataset NAME_failed.
  bool may_fail = false;
  /// It may be empty, if none has a name.
  Axes axes{};

  [[nodiscard]] Index element_bytes() const { return type.bytes(); }

  [[nodiscard]] Index stored_bytes() const {
    return parts.empty() ? saturated_product({saturated_product(shape), element_bytes()}) : 0;
  }
};

/// An HDF5 file that is open for writing. Nothing in it can be relied on until `close` has returned.
class ResultFile {
 public:
  enum class Mode { create, extend };

  ResultFile(std::string path, Mode mode);

  /// Makes a dataset and its groups, and returns where in the file the caller must write its elements.
  /// That changes no metadata, so a file that was closed before survives a kill meanwhile.
  Index add(const ResultArray& array);

  void add_compressed(const ResultArray& array, const std::vector<Filter>& compression,
                      const sys::FileArray& elements, sys::ThreadPool& pool);
  void add_lists(const ResultArray& array, const sys::FileArray& elements);
  void add_integers(const std::string& path, const Shape& integers);
  void add_texts(const std::string& path, const std::vector<std::string>& texts);
  /// Coordinates that we computed get the `report`, as the arrays do.
  void add_dimensions(const std::vector<Dimension>& dimensions, const Attributes& report);
  void annotate(const std::string& path, const Attributes& attributes);
  void remove(const std::vector<std::string>& paths);
  void close();

 private:
  [[nodiscard]] Handle named_type(const ResultArray& array) const;

  std::string path_;
  Handle file_;
};

}  // namespace crunch::h5
