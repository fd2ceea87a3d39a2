#pragma once

#include <optional>
#include <string>
#include <vector>

#include "crunch/h5/attributes.hpp"
#include "crunch/h5/storage.hpp"

namespace crunch::h5 {

/// A dataset, or a link that may have led to one.
struct Entry {
  std::string path;
  /// Nothing if it can't be opened.
  std::optional<Storage> storage{};
  std::string type{};
  /// Why it can't be read, as a predicate; empty if it can.
  std::string problem{};
  /// False if it is known to hold something other than numbers.
  bool may_be_numeric = true;
  /// Whether an earlier entry is the same dataset by another name.
  bool is_alias = false;
  /// The attributes of a result of this program; otherwise empty.
  Attributes report{};
};

/// The datasets at or below `path`, in the order of their names. It follows links, but no cycles.
[[nodiscard]] std::vector<Entry> list_datasets(const std::string& file, const std::string& path = "/");

/// The path that a bare file name stands for: /result, or else the only numeric dataset.
[[nodiscard]] std::string default_path(const std::string& file);

}  // namespace crunch::h5
