#include "files/diff/diff.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/sys/parse.hpp"
#include "job_options.hpp"
#include "json.hpp"

namespace crunch::app {
namespace {

void print_differences(const diff::Diff& diff, bool by_rows) {
  for (const diff::DatasetDiff& dataset : diff.datasets) {
    const diff::Comparison& values = dataset.values;
    const std::string name = sys::printable(dataset.name());
    if (!dataset.mismatch.empty()) fmt::print("{}: {}\n", name, sys::printable(dataset.mismatch));
    if (values.differing == 0) continue;
    if (values.is_text) {
      fmt::print("{}: {} of {} values differ; the first is at {}: {} where {} is expected\n", name,
                 values.differing, values.compared, to_string(values.worst_place),
                 sys::printable(values.worst_actual.substr(0, 200)),
                 sys::printable(values.worst_expected.substr(0, 200)));
      continue;
    }
    fmt::print("{}: {} of {} {} differ; the worst is at {}: {} where {} is expected ({} {:.3g})\n", name,
               values.differing, values.compared, by_rows ? "rows" : "values", to_string(values.worst_place),
               values.worst_actual, values.worst_expected, by_rows ? "its row's relative error is" : "off by",
               values.worst_error);
  }
}

/// Prints nothing if all values are the same.
void print_largest(const diff::Diff& diff, const char* measure, double diff::Comparison::* error) {
  const auto largest = std::ranges::max_element(
      diff.datasets, {}, [&](const diff::DatasetDiff& dataset) { return dataset.values.*error; });
  if (largest->values.*error == 0) return;
  fmt::print("largest {}: {:.3g}, in {}\n", measure, largest->values.*error, sys::printable(largest->name()));
}

/// "2 datasets and 1 table member", without the kinds of which there are none.
std::string tally(std::initializer_list<std::tuple<Index, const char*, const char*>> kinds) {
  std::string text;
  for (const auto& [count, one, several] : kinds) {
    if (count > 0)
      text += fmt::format("{}{} {}", text.empty() ? "" : " and ", count, count == 1 ? one : several);
  }
  return text;
}

void print_last_line(const diff::Diff& diff) {
  const Index differing = std::ranges::count(diff.datasets, false, &diff::DatasetDiff::is_equal);
  const Index members =
      std::ranges::count_if(diff.datasets, [](const auto& dataset) { return !dataset.member.empty(); });
  const std::string compared = tally({{std::ssize(diff.datasets) - members, "dataset", "datasets"},
                                      {members, "table member", "table members"}});
  const std::string left_out =
      tally({{std::ssize(diff.skipped), "list of input files", "lists of input files"},
             {std::ssize(diff.unmatched_scales), "dimension scale that only one file has",
              "dimension scales that only one file has"}});
  fmt::print("{} {}{}\n", differing == 0 ? "equal:" : fmt::format("different: {} of", differing), compared,
             left_out.empty() ? "" : "; left out: " + left_out);
}

void print_text(const diff::Diff& diff, bool is_equal, bool by_rows) {
  if (!is_equal) {
    print_differences(diff, by_rows);
  } else if (by_rows) {
    print_largest(diff, "relative error of a row", &diff::Comparison::largest_error);
  } else {
    print_largest(diff, "absolute error", &diff::Comparison::largest_error);
    print_largest(diff, "relative error", &diff::Comparison::largest_relative_error);
  }
  print_last_line(diff);
}

sys::ExitCode run_diff(const Arguments& arguments, const ranks::World& /*world*/) {
  const diff::Tolerance tolerance{.relative = arguments.parsed("--rtol", parse_non_negative).value_or(0),
                                  .absolute = arguments.parsed("--atol", parse_non_negative).value_or(0),
                                  .norm = arguments.parsed("--norm-tol", parse_non_negative)};
  if (tolerance.norm && (arguments.has("--rtol") || arguments.has("--atol"))) {
    throw InputError("--norm-tol judges rows, and --rtol and --atol elements; give one kind");
  }
  const diff::Diff diff = diff::diff(arguments.text("ACTUAL"), arguments.text("EXPECTED"),
                                     {.tolerance = tolerance,
                                      .raw = arguments.has("--raw"),
                                      .by_position = arguments.has("--raw") || arguments.has("--by-position"),
                                      .ignores_writer = arguments.has("--ignore-writer"),
                                      .threads = threads_of(arguments)});
  const bool is_equal = std::ranges::all_of(diff.datasets, &diff::DatasetDiff::is_equal);
  for (const std::string& warning : diff.warnings) sys::warn(warning);
  if (arguments.has("--json")) {
    print_json(diff, is_equal);
  } else if (!is_equal || !arguments.has("--quiet")) {
    print_text(diff, is_equal, tolerance.norm.has_value());
  }
  return is_equal ? sys::ExitCode::done : sys::ExitCode::mismatch;
}

}  // namespace

Command diff_command() {
  return {"diff",
          "Compare two addresses, or all datasets of two files",
          "h5crunch diff spectrum.h5 expected.h5 --norm-tol 1e-6",
          {{"ACTUAL", "", "An address, or a bare file"},
           {"EXPECTED", "", "The same, for the values that tolerances are relative to"},
           {"--rtol", "R", "Allow |a - e| <= atol + rtol |e| for each element (default: 0)"},
           {"--atol", "T", "See --rtol (default: 0)"},
           {"--norm-tol", "T", "Allow ||a - e|| <= T ||e|| for each row along the last axis"},
           {"--raw", "", "Compare the stored numbers, without unpacking them, and by position"},
           {"--by-position", "", "Ignore units, and the names and coordinates of axes"},
           {"--ignore-writer", "", "Read a file that another program has open for writing"},
           threads_option(),
           {"--json", "", "Print one JSON object"},
           {"--quiet", "", "Print nothing if they are equal"}},
          run_diff};
}

}  // namespace crunch::app
