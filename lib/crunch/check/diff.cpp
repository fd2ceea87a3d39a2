#include "crunch/check/diff.hpp"

#include <fmt/core.h>
#include <unistd.h>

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

DatasetDiff diff_datasets(const h5::Address& actual_address, const h5::Address& expected_address,
                          const Tolerance& tolerance, sys::ThreadPool& pool) {
  const h5::SourceOptions as_stored{.unpack = {.raw = true}};
  h5::Source actual(actual_address, as_stored);
  h5::Source expected(expected_address, as_stored);
  if (auto mismatch = compare_items(actual.item_offsets(), expected.item_offsets()); !mismatch.empty())
    return {actual.name(), mismatch};
  if (actual.shape() != expected.shape()) {
    return {actual.name(), fmt::format("the shape is {}, but {} is expected", to_string(actual.shape()),
                                       to_string(expected.shape()))};
  }
  if (actual.element().is_complex != expected.element().is_complex) {
    return {actual.name(), actual.element().is_complex
                               ? "the values are complex, but real ones are expected"
                               : "the values are real, but complex ones are expected"};
  }
  const char* folder = std::getenv("TMPDIR");
  const h5::ReadBudget budget{
      .spill_path = fmt::format("{}/h5crunch-chunks-{}-", folder != nullptr ? folder : "/tmp", getpid())};
  for (h5::Source* source : {&actual, &expected}) source->expect(whole(source->shape()), budget);
  return {actual.name(), "", compare(actual, expected, tolerance, pool)};
}

Diff diff_files(const std::array<std::string, 2>& files, const Tolerance& tolerance, sys::ThreadPool& pool) {
  std::map<std::string, std::array<bool, 2>> is_numeric_in;
  for (const int side : {0, 1}) {
    for (const h5::Entry& entry : h5::list_datasets(files[side])) {
      if (entry.may_be_numeric && !entry.problem.empty()) {
        throw InputError(fmt::format("{}:{} {}", files[side], entry.path, entry.problem));
      }
      is_numeric_in[entry.path][side] = entry.may_be_numeric;
    }
  }
  Diff result;
  for (const auto& [path, is_numeric] : is_numeric_in) {
    if (is_numeric[0] && is_numeric[1]) {
      result.datasets.push_back(diff_datasets({files[0], path, ""}, {files[1], path, ""}, tolerance, pool));
      result.datasets.back().name = path;
    } else if (is_numeric[0] || is_numeric[1]) {
      result.datasets.push_back(
          {path, fmt::format("it is missing from {}, or not numeric there", files[is_numeric[0] ? 1 : 0])});
    } else {
      result.skipped.push_back(path);
    }
  }
  if (result.datasets.empty()) {
    throw InputError(
        fmt::format("nothing to compare: neither {} nor {} has a numeric dataset", files[0], files[1]));
  }
  return result;
}

}  // namespace

Diff diff(const std::string& actual, const std::string& expected, const Tolerance& tolerance, int threads) {
  sys::ThreadPool pool(threads);
  const h5::Address first = h5::parse_address(actual);
  const h5::Address second = h5::parse_address(expected);
  if (first.is_bare() && second.is_bare()) return diff_files({first.file, second.file}, tolerance, pool);
  return {{diff_datasets(first, second, tolerance, pool)}, {}};
}

}  // namespace crunch::check
