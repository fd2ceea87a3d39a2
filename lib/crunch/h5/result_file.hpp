#pragma once

#include <string>
#include <vector>

#include "crunch/core/kind.hpp"
#include "crunch/core/offsets.hpp"
#include "crunch/core/region.hpp"
#include "crunch/core/type.hpp"
#include "crunch/h5/attributes.hpp"
#include "crunch/h5/netcdf_output.hpp"

namespace crunch::sys {
class FileArray;
class ThreadPool;
}  // namespace crunch::sys

namespace crunch::h5 {

/// Every dataset of a result has this attribute, which holds the result's path. It ties NAME_real and
/// NAME_imag to NAME.
inline constexpr const char* result_attribute = "h5crunch_result";

/// Coordinates that we computed have this attribute too, which holds the axis of the result that they belong
/// to.
inline constexpr const char* scale_attribute = "h5crunch_axis";

/// A dimension or an auxiliary variable that came from an input has this attribute, which holds the name that
/// it had there.
inline constexpr const char* dimension_attribute = "h5crunch_dimension";

/// The results of one program that have names of their own have this attribute, which holds their group's
/// path.
inline constexpr const char* group_attribute = "h5crunch_group";

inline constexpr const char* offsets_suffix = "_offsets";
inline constexpr const char* failed_suffix = "_failed";
inline constexpr const char* files_suffix = "_files";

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
  Kind kind = Kind::floating;
  /// It may be empty, if none has a name.
  Axes axes{};

  [[nodiscard]] Index element_bytes() const { return stored_element_bytes(kind, type); }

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

  void add_compressed(const ResultArray& array, int level, const sys::FileArray& elements,
                      sys::ThreadPool& pool);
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
