#pragma once

#include <map>
#include <optional>

#include "files/conventions/auxiliaries.hpp"

namespace crunch::h5 {

/// What the axes of many files have in common, and where they contradict each other.
class CommonAxes {
 public:
  /// The first and the last coordinate of a file, in the units of the first file.
  struct Span {
    long double first = 0;
    long double last = 0;
  };

  /// Takes in those of one more file, and returns the number by which `span_of` knows it.
  Index add(const Axes& axes, const std::string& file);

  /// The first file's axis `i`, without what another file contradicts. If the files are joined along it, it
  /// has the type that holds the coordinates of them all.
  [[nodiscard]] Axis axis(std::size_t i, bool is_joined) const;

  /// A sentence on why the files don't fit together, if they are joined along this axis or else stacked.
  [[nodiscard]] std::optional<std::string> contradiction(std::optional<int> joined_axis) const;

  /// The first axis along which the files have different coordinates, if those of each file rise or fall.
  [[nodiscard]] std::optional<int> axis_to_sort() const;

  /// Nothing for a file that is empty along that axis.
  [[nodiscard]] std::optional<Span> span_of(int axis, Index file) const;

  [[nodiscard]] std::size_t size() const { return axes_.size(); }

 private:
  struct Compared {
    Axis first;
    /// It holds the coordinates of all files. Null if there is no such type.
    CoordinateTypePointer type{};
    bool has_one_name = true;
    bool has_same_coordinates = true;
    bool is_monotonic = true;
    bool has_origins = true;
    /// Of the first file, and of each whose coordinates are not the first one's.
    std::map<Index, std::optional<Span>> spans{};
  };

  /// A difference between two files, which matters if they are joined along none of the `axes`, or else only
  /// if they are joined along one.
  struct Difference {
    std::string sentence;
    std::vector<int> axes;
    bool matters_if_joined = false;
  };

  void note(Difference difference);
  void compare_names(const Axes& axes, const std::string& both);
  void compare_coordinates(int i, const Axis& axis, const std::string& both);
  void compare_auxiliaries(const Axes& axes, const std::string& both);
  void add_span(Compared& compared, const Axis& axis) const;

  std::vector<Compared> axes_;
  std::vector<Difference> differences_;
  /// Some cells of each auxiliary coordinate of the first file, once a second has come.
  std::map<std::string, Cells> samples_;
  std::string first_file_;
  Index files_ = 0;
};

}  // namespace crunch::h5
