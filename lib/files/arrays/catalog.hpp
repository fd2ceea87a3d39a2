#pragma once

#include <optional>
#include <string>
#include <vector>

#include "files/hdf5/address.hpp"
#include "files/hdf5/attribute_text.hpp"
#include "files/hdf5/attributes.hpp"
#include "files/hdf5/storage.hpp"
#include "files/hdf5/table_columns.hpp"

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
  /// Whether it is a dimension scale, or the auxiliary coordinates or the bounds of another dataset.
  bool is_scale = false;
  /// A scale that only gives an axis its name and length, as netCDF writes one. It holds no values.
  bool is_mere_dimension = false;
  /// The columns of a table; otherwise empty.
  std::vector<Member> members{};
  /// The attributes of a result of this program; otherwise empty.
  Attributes report{};
  /// Only `list_with_attributes` fills them in.
  std::vector<AttributeText> attributes{};
};

struct Group {
  std::string path;
  std::vector<AttributeText> attributes;
};

struct Listing {
  std::vector<Entry> datasets{};
  /// Those that have attributes.
  std::vector<Group> groups{};
};

/// The datasets at or below `path`, in the order of their names. It follows links, but no cycles.
[[nodiscard]] std::vector<Entry> list_datasets(const std::string& file, const std::string& path = "/");

/// The same, with all attributes of the datasets and of the groups.
[[nodiscard]] Listing list_with_attributes(const std::string& file, const std::string& path);

/// The columns of the table that an address names. None if it names anything else.
[[nodiscard]] std::vector<Member> members_at(const Address& address);

/// The elements of a dataset that `ResultFile::add_texts` wrote.
[[nodiscard]] std::vector<std::string> texts_at(const Address& address);

/// The path that a bare file name stands for: /result, a NeXus signal, or else the only numeric dataset
/// beside any scales.
[[nodiscard]] std::string default_path(const std::string& file);

}  // namespace crunch::h5
