#pragma once

#include "base/sys/file.hpp"
#include "crunch/core/error.hpp"
#include "files/arrays/array.hpp"
#include "files/arrays/catalog.hpp"
#include "files/writing/result_file.hpp"

namespace crunch::output {

/// A dataset of a shard that has this attribute is no part of a result. It is a *total*, which only tells the
/// axes of a result that `merge` computes, or else an array from which `merge` does so.
inline constexpr const char* role_attribute = "shard_role";
inline constexpr const char* total_role = "total";
/// On a total: how to compile its program again.
inline constexpr const char* recipe_attribute = "shard_recipe";
/// The `h5crunch_format` of such a shard.
inline constexpr Index format_with_totals = 2;

/// The datasets that one run with --shard wrote.
struct Shard {
  std::string file;
  /// The arrays of its results, without their dimensions and lists.
  std::vector<h5::Entry> datasets;
  /// The file as it was before anything was read from it.
  sys::FileStatus status{};
  bool has_offsets_dataset = false;
  /// The path of its list of input files, or empty.
  std::string files_path{};

  template <class T>
  [[nodiscard]] T fact(const char* name, std::size_t dataset = 0) const {
    const auto value = h5::find<T>(datasets[dataset].report, name);
    if (!value) throw InputError(file + " is damaged: it has no attribute " + name);
    return *value;
  }

  [[nodiscard]] Index index() const { return fact<Shape>("shard").front(); }
  [[nodiscard]] Index count() const { return fact<Shape>("shard").back(); }

  /// Empty for a part of a result.
  [[nodiscard]] std::string role(std::size_t dataset) const {
    return h5::find<std::string>(datasets[dataset].report, role_attribute).value_or("");
  }

  /// Whether it holds the several results of a program.
  [[nodiscard]] bool is_group() const { return datasets[0].report.contains(h5::group_attribute); }

  /// The path of its result, or of their group.
  [[nodiscard]] std::string name(std::size_t dataset = 0) const {
    return fact<std::string>(
        datasets[dataset].report.contains(h5::group_attribute) ? h5::group_attribute : h5::result_attribute,
        dataset);
  }

  /// What a dataset's name adds to the result's.
  [[nodiscard]] std::string suffix(std::size_t dataset) const;

  /// Null unless the result is ragged.
  [[nodiscard]] ItemOffsets offsets(const h5::Array& values) const;
  [[nodiscard]] Shape failed_items() const;
};

/// All shards of one job, in order. Throws InputError if one is missing, repeated or foreign.
[[nodiscard]] std::vector<Shard> open_shards(const std::vector<std::string>& parts);

}  // namespace crunch::output
