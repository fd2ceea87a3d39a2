#pragma once

#include <functional>

#include "files/writing/result_file.hpp"

// The small datasets beside a result: its lists, and a dimension for each axis, as netCDF wants them.
namespace crunch::output {

/// NAME_offsets or NAME_failed, which hold integers, or NAME_files, which holds texts.
struct List {
  std::string result;
  std::string path;
  const Shape* integers = nullptr;
  const std::vector<std::string>* texts = nullptr;

  [[nodiscard]] Index size() const { return texts != nullptr ? std::ssize(*texts) : std::ssize(*integers); }
};

/// What a file has at the path that an axis is called by.
enum class Namesake { none, same_axis, other };
using FindNamesake = std::function<Namesake(const std::string& path, const Axis& axis)>;

/// The dimensions of the `arrays` and the `lists`.
///
/// An axis with a name from the input has the dimension of that name in the array's group, unless something
/// else has the name. Then, and if we made up its name, it has NAME_ in front. Arrays of one result have the
/// same unnamed dimensions where they have the same batch; the two axes of a matrix never do.
[[nodiscard]] std::vector<h5::Dimension> dimensions_of(const std::vector<h5::ResultArray>& arrays,
                                                       const std::vector<List>& lists,
                                                       const FindNamesake& find_namesake);

}  // namespace crunch::output
