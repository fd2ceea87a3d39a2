#include "crunch/check/diff.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>

#include "crunch/h5/catalog.hpp"
#include "crunch/sys/thread_pool.hpp"

namespace crunch::check {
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

/// Why the values of two sources can't be compared, or nothing.
std::string compare_forms(const h5::Array& actual, const h5::Array& expected) {
  if (auto mismatch = compare_items(actual.item_offsets(), expected.item_offsets()); !mismatch.empty())
    return mismatch;
  if (actual.shape() != expected.shape()) {
    return fmt::format("the shape is {}, but {} is expected", to_string(actual.shape()),
                       to_string(expected.shape()));
  }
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

class Differ {
 public:
  Differ(const Tolerance& tolerance, int threads) : tolerance_(tolerance), pool_(threads) {}

  void compare_files(const Sides<std::string>& files) {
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
      bool is_scale = false;
      for (const int side : {0, 1}) {
        if (const auto& entry = entries[side]) {
          columns[side] = columns_of(*entry);
          is_scale = entry->is_scale;
        }
      }
      if (is_scale && !(entries[0] && entries[1])) {
        result.unmatched_scales.push_back(path);
      } else {
        compare_columns(path, {{{files[0], path, ""}, {files[1], path, ""}}}, columns, files);
      }
    }
  }

  void compare_addresses(const Sides<h5::Address>& addresses) {
    const Sides<Columns> members{h5::members_at(addresses[0]), h5::members_at(addresses[1])};
    if (members[0].empty() || members[1].empty()) {
      result.datasets.push_back(compare_values(addresses, {}));
    } else {
      compare_columns(addresses[0].text(), addresses, members, {addresses[0].text(), addresses[1].text()});
    }
  }

  Diff result;

 private:
  /// `places` are what the user calls the two sides.
  void compare_columns(const std::string& dataset, const Sides<h5::Address>& addresses,
                       const Sides<Columns>& columns, const Sides<std::string>& places) {
    std::map<std::vector<std::string>, Sides<bool>> is_numeric_in;
    for (const int side : {0, 1}) {
      for (const h5::Member& column : columns[side]) is_numeric_in[column.path][side] = column.is_numeric;
    }
    for (const auto& [member, is_numeric] : is_numeric_in) {
      DatasetDiff verdict{.dataset = dataset, .member = member};
      if (is_numeric[0] && is_numeric[1]) {
        verdict = compare_values(addresses, member);
        verdict.dataset = dataset;
      } else if (is_numeric[0] || is_numeric[1]) {
        verdict.mismatch =
            fmt::format("it is missing from {}, or not numeric there", places[is_numeric[0] ? 1 : 0]);
      } else {
        result.skipped.push_back(verdict.name());
        continue;
      }
      result.datasets.push_back(verdict);
    }
  }

  DatasetDiff compare_values(const Sides<h5::Address>& addresses, const std::vector<std::string>& member) {
    const h5::ReadOptions as_stored{.unpack = {.raw = true}, .member_path = member};
    h5::Array actual(addresses[0], as_stored);
    h5::Array expected(addresses[1], as_stored);
    DatasetDiff verdict{actual.name(), member, compare_forms(actual, expected)};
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
    verdict.values = compare(actual, expected, tolerance_, pool_);
    return verdict;
  }

  Tolerance tolerance_;
  sys::ThreadPool pool_;
};

}  // namespace

std::string DatasetDiff::name() const {
  return member.empty() ? dataset : dataset + "." + h5::member_name(member);
}

Diff diff(const std::string& actual, const std::string& expected, const Tolerance& tolerance, int threads) {
  Differ differ(tolerance, threads);
  const Sides<h5::Address> addresses{h5::parse_address(actual), h5::parse_address(expected)};
  if (addresses[0].is_bare() && addresses[1].is_bare()) {
    differ.compare_files({addresses[0].file, addresses[1].file});
  } else {
    differ.compare_addresses(addresses);
  }
  if (differ.result.datasets.empty()) {
    throw InputError(fmt::format(
        "nothing to compare: neither {} nor {} holds numbers{}", actual, expected,
        differ.result.unmatched_scales.empty() ? "" : ", but for dimension scales that the other lacks"));
  }
  return std::move(differ.result);
}

}  // namespace crunch::check
