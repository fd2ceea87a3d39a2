#include "files/diff/diff.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>

#include "base/sys/thread_pool.hpp"
#include "files/arrays/catalog.hpp"
#include "files/arrays/text_column.hpp"
#include "files/conventions/auxiliaries.hpp"
#include "files/diff/compare_meanings.hpp"
#include "files/hdf5/open.hpp"
#include "files/writing/result_file.hpp"

namespace crunch::diff {
namespace {

/// How two variable-length datasets differ in their form, or nothing.
std::string compare_items(const ItemOffsets& actual, const ItemOffsets& expected) {
  if (!actual || !expected)
    return actual == expected ? "" : "one side is variable-length, and the other is not";
  if (actual->size() != expected->size())
    return fmt::format("there are {} items, but {} are expected", actual->size() - 1, expected->size() - 1);
  const auto [a, e] = std::ranges::mismatch(*actual, *expected);
  if (a == actual->end()) return "";
  return fmt::format("item {} has length {}, but {} is expected", a - actual->begin() - 1, *a - a[-1],
                     *e - e[-1]);
}

std::string compare_shapes(const Shape& actual, const Shape& expected) {
  return actual == expected
             ? ""
             : fmt::format("the shape is {}, but {} is expected", to_string(actual), to_string(expected));
}

/// Why the values of two sources can't be compared, or nothing.
std::string compare_forms(const h5::Array& actual, const h5::Array& expected) {
  if (auto mismatch = compare_items(actual.item_offsets(), expected.item_offsets()); !mismatch.empty())
    return mismatch;
  if (actual.shape() != expected.shape()) return compare_shapes(actual.shape(), expected.shape());
  if (actual.element().is_complex == expected.element().is_complex) return "";
  return actual.element().is_complex ? "the values are complex, but real ones are expected"
                                     : "the values are real, but complex ones are expected";
}

/// Something of the actual side, and of the expected one.
template <class T>
using Sides = std::array<T, 2>;

/// A dataset that is not a table is its own only column, with an empty path.
using Columns = std::vector<h5::Member>;

Columns columns_of(const h5::Entry& entry) {
  return entry.members.empty() ? Columns{{{}, entry.may_be_numeric}} : entry.members;
}

/// The dataset that an address names may hold text, or be a table.
Columns columns_at(const h5::Address& address) {
  if (Columns members = h5::members_at(address); !members.empty()) return members;
  if (address.path.empty()) return {{{}, true}};
  try {
    const std::vector<h5::Entry> entries = h5::list_datasets(address.file, address.path);
    return {{{},
             entries.size() != 1 || entries[0].path != address.path || entries[0].may_be_numeric ||
                 entries[0].is_mere_dimension}};
  } catch (const InputError&) {
    // Opening it as an array gives the better message.
    return {{{}, true}};
  }
}

Units units_of(const h5::Array& array) {
  return {array.units(), h5::text_attribute(array.dataset().id, "calendar")};
}

bool is_list_of_files(const h5::Entry& entry) {
  const auto result = h5::find<std::string>(entry.report, h5::result_attribute);
  return result && entry.path == *result + h5::files_suffix && !entry.may_be_numeric;
}

/// The auxiliary coordinates of a whole dataset, such as `lat(site)`, by their names.
std::map<std::string, h5::Address> auxiliary_coordinates(const h5::Array& array) {
  const h5::Address& address = array.address();
  std::map<std::string, h5::Address> found;
  const h5::Handle file = h5::open_file(address.file);
  for (const std::string& path : h5::auxiliary_paths(array.dataset().id, address.path)) {
    if (address.slice.empty() && h5::has_link(file, path))
      found[path.substr(path.rfind('/') + 1)] = {address.file, path, ""};
  }
  return found;
}

class Differ {
 public:
  explicit Differ(const DiffOptions& options) : options_(options), pool_(options.threads) {}

  void compare_files(const Sides<std::string>& files) {
    compares_scales_ = true;
    std::map<std::string, Sides<std::optional<h5::Entry>>> by_path;
    for (const int side : {0, 1}) {
      for (const h5::Entry& entry : h5::list_datasets(files[side])) {
        if (entry.may_be_numeric && !entry.problem.empty()) {
          throw InputError(fmt::format("{}:{} {}", files[side], entry.path, entry.problem));
        }
        if (!entry.is_mere_dimension) by_path[entry.path][side] = entry;
      }
    }
    for (const auto& [path, entries] : by_path) {
      Sides<Columns> columns;
      bool are_coordinates = true;
      bool are_lists_of_files = true;
      for (const int side : {0, 1}) {
        if (const auto& entry = entries[side]) {
          columns[side] = columns_of(*entry);
          are_coordinates &= entry->is_scale;
          are_lists_of_files &= is_list_of_files(*entry);
        }
      }
      if (are_lists_of_files) {
        result.skipped.push_back(path);
      } else if (are_coordinates && !(entries[0] && entries[1])) {
        result.unmatched_scales.push_back(path);
      } else {
        compare_columns(path, {{{files[0], path, ""}, {files[1], path, ""}}}, columns, files);
      }
    }
  }

  void compare_addresses(const Sides<h5::Address>& addresses) {
    const Sides<Columns> columns{columns_at(addresses[0]), columns_at(addresses[1])};
    const auto is_array = [](const Columns& own) { return own[0].path.empty() && own[0].is_numeric; };
    if (is_array(columns[0]) || is_array(columns[1])) {
      result.datasets.push_back(compare_values(addresses, {}));
    } else {
      compare_columns(addresses[0].text(), addresses, columns, {addresses[0].text(), addresses[1].text()});
    }
  }

  Diff result;
  /// For each dataset or member that can't be compared: its name, and why.
  std::vector<std::string> obstacles;

 private:
  /// `places` are what the user calls the two sides.
  void compare_columns(const std::string& dataset, const Sides<h5::Address>& addresses,
                       const Sides<Columns>& columns, const Sides<std::string>& places) {
    std::map<std::vector<std::string>, Sides<std::optional<bool>>> is_numeric_in;
    for (const int side : {0, 1}) {
      for (const h5::Member& column : columns[side]) is_numeric_in[column.path][side] = column.is_numeric;
    }
    for (const auto& [member, is_numeric] : is_numeric_in) {
      DatasetDiff verdict{.dataset = dataset, .member = member};
      if (!is_numeric[0] || !is_numeric[1]) {
        verdict.mismatch = "it is missing from " + places[is_numeric[0] ? 1 : 0];
      } else if (is_numeric[0] != is_numeric[1]) {
        verdict.mismatch = "it is not numeric in " + places[is_numeric[0] == true ? 1 : 0];
      } else if (is_numeric[0] == true) {
        verdict = compare_values(addresses, member);
        verdict.dataset = dataset;
      } else if (!compare_as_text(addresses, verdict)) {
        continue;
      }
      result.datasets.push_back(verdict);
    }
  }

  bool compare_as_text(const Sides<h5::Address>& addresses, DatasetDiff& verdict) try {
    const h5::TextColumn actual(addresses[0], verdict.member);
    const h5::TextColumn expected(addresses[1], verdict.member);
    verdict.mismatch = compare_shapes(actual.shape(), expected.shape());
    if (verdict.mismatch.empty()) verdict.values = compare_texts(actual, expected);
    return true;
  } catch (const h5::HasNoText& error) {
    obstacles.push_back(verdict.name() + " " + error.what());
    return false;
  }

  [[nodiscard]] std::string compare_meanings(const h5::Array& actual, const h5::Array& expected) const {
    std::string mismatch = compare_axis_order(actual.axes(), expected.axes());
    if (mismatch.empty()) mismatch = compare_units(units_of(actual), units_of(expected));
    if (mismatch.empty()) mismatch = compare_coordinates(actual.axes(), expected.axes(), compares_scales_);
    if (mismatch.empty() && !compares_scales_) mismatch = compare_auxiliaries(actual, expected);
    return mismatch.empty() ? "" : mismatch + "; --by-position compares the values alone";
  }

  [[nodiscard]] std::string compare_auxiliaries(const h5::Array& actual, const h5::Array& expected) const {
    const std::map<std::string, h5::Address> others = auxiliary_coordinates(expected);
    for (const auto& [name, address] : auxiliary_coordinates(actual)) {
      if (!others.contains(name)) continue;
      // One side may have them in single precision.
      Differ inner({.tolerance = {.relative = 0x1p-23}, .ignores_writer = options_.ignores_writer});
      inner.compares_scales_ = true;
      inner.compare_addresses({address, others.at(name)});
      if (!std::ranges::all_of(inner.result.datasets, &DatasetDiff::is_equal))
        return fmt::format("its coordinates {} differ", name);
    }
    return "";
  }

  DatasetDiff compare_values(const Sides<h5::Address>& addresses, const std::vector<std::string>& member) {
    const h5::ReadOptions how{.unpack = {.gaps = h5::Gaps::fill, .raw = options_.raw},

                              .by_position = options_.by_position,
                              .ignores_writer = options_.ignores_writer,
                              .member_path = member};
    h5::Array actual(addresses[0], how);
    h5::Array expected(addresses[1], how);
    DatasetDiff verdict{actual.name(), member, compare_forms(actual, expected)};
    if (verdict.mismatch.empty() && !options_.by_position)
      verdict.mismatch = compare_meanings(actual, expected);
    for (const h5::Array* source : {&actual, &expected}) {
      for (const std::string& warning : source->warnings()) {
        if (std::ranges::count(result.warnings, warning) == 0) result.warnings.push_back(warning);
      }
    }
    if (!verdict.mismatch.empty()) return verdict;
    const char* folder = std::getenv("TMPDIR");
    const h5::ReadBudget budget{
        .spill_path = fmt::format("{}/h5crunch-chunks-{}-", folder != nullptr ? folder : "/tmp", getpid())};
    for (h5::Array* source : {&actual, &expected}) source->expect(whole(source->shape()), budget);
    verdict.values = compare(actual, expected, options_.tolerance, pool_);
    return verdict;
  }

  DiffOptions options_;
  sys::ThreadPool pool_;
  /// Whether dimension scales are compared as datasets of their own, and so under the tolerance.
  bool compares_scales_ = false;
};

}  // namespace

std::string DatasetDiff::name() const {
  return member.empty() ? dataset : dataset + "." + h5::member_name(member);
}

Diff diff(const std::string& actual, const std::string& expected, const DiffOptions& options) {
  Differ differ(options);
  const Sides<h5::Address> addresses{h5::parse_address(actual), h5::parse_address(expected)};
  if (addresses[0].is_bare() && addresses[1].is_bare()) {
    differ.compare_files({addresses[0].file, addresses[1].file});
  } else {
    differ.compare_addresses(addresses);
  }
  if (!differ.obstacles.empty() && std::ranges::all_of(differ.result.datasets, &DatasetDiff::is_equal)) {
    throw InputError(
        fmt::format("no difference was found, but {}, which can't be compared; compare the other datasets by "
                    "their addresses",
                    differ.obstacles[0]));
  }
  if (differ.result.datasets.empty()) {
    throw InputError(fmt::format(
        "nothing to compare: neither {} nor {} holds values{}", actual, expected,
        differ.result.unmatched_scales.empty() ? "" : ", but for dimension scales that the other lacks"));
  }
  return std::move(differ.result);
}

}  // namespace crunch::diff
