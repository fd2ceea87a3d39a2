#pragma once

#include <map>
#include <optional>
#include <string>

#include "files/reading/dataset.hpp"

namespace crunch::h5 {

/// Knows files again that differ from an earlier one only in the elements of one contiguous dataset, as those
/// of an instrument often do. All that the library would say of such a twin it has said of the first, and
/// comparing the bytes takes a small part of the time that opening does.
class SameLayout {
 public:
  struct Match {
    /// What the earlier file was added with.
    Index tag = 0;
    sys::FileStatus status;
  };

  /// Does nothing unless `file` itself holds the dataset, and little else.
  void add(const std::string& file, const Dataset& dataset, Index tag);

  /// Several threads may call it at once.
  [[nodiscard]] std::optional<Match> find(const std::string& file) const;

 private:
  struct Original {
    Index tag;
    /// All bytes of the file before the elements, and after them.
    std::string before;
    std::string after;
  };

  /// The latest file of each size.
  std::map<Index, Original> originals_;
};

}  // namespace crunch::h5
