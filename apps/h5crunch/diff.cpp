#include "crunch/check/diff.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "crunch/core/parse.hpp"
#include "job_options.hpp"
#include "json.hpp"

namespace crunch::app {
namespace {

void print_differences(const check::Diff& diff, bool by_rows) {
  for (const check::DatasetDiff& dataset : diff.datasets) {
    const check::Comparison& values = dataset.values;
    if (!dataset.mismatch.empty()) fmt::print("{}: {}\n", dataset.name, dataset.mismatch);
    if (values.differing == 0) continue;
    fmt::print("{}: {} of {} {} differ; the worst is at {}: {} where {} is expected ({} {:.3g})\n",
               dataset.name, values.differing, values.compared, by_rows ? "rows" : "values",
               to_string(values.worst_place), values.worst_actual, values.worst_expected,
               by_rows ? "its row's relative error is" : "off by", values.worst_error);
  }
}

sys::ExitCode run(const Arguments& arguments, const stream::World& /*world*/) {
  const check::Tolerance tolerance{.relative = arguments.parsed("--rtol", parse_non_negative).value_or(0),
                                   .absolute = arguments.parsed("--atol", parse_non_negative).value_or(0),
                                   .norm = arguments.parsed("--norm-tol", parse_non_negative)};
  if (tolerance.norm && (arguments.has("--rtol") || arguments.has("--atol"))) {
    throw InputError("--norm-tol judges rows, and --rtol and --atol elements; give one kind");
  }
  const check::Diff diff =
      check::diff(arguments.text("ACTUAL"), arguments.text("EXPECTED"), tolerance, threads_of(arguments));
  const bool is_equal = std::ranges::all_of(diff.datasets, &check::DatasetDiff::is_equal);
  if (!diff.skipped.empty()) {
    sys::warn(
        fmt::format("not compared, as not numeric: {}{}", diff.skipped[0],
                    diff.skipped.size() > 1 ? fmt::format(" and {} more", diff.skipped.size() - 1) : ""));
  }
  if (arguments.has("--json")) {
    print_json(diff, is_equal);
  } else if (!is_equal) {
    print_differences(diff, tolerance.norm.has_value());
  } else if (!arguments.has("--quiet")) {
    fmt::print("equal: {} dataset{}\n", diff.datasets.size(), diff.datasets.size() == 1 ? "" : "s");
  }
  return is_equal ? sys::ExitCode::done : sys::ExitCode::mismatch;
}

}  // namespace

Command diff_command() {
  return {"diff",
          "Compare two addresses, or all numeric datasets of two files",
          "h5crunch diff spectrum.h5 expected.h5 --norm-tol 1e-6",
          {{"ACTUAL", "", "An address, or a bare file"},
           {"EXPECTED", "", "The same, for the values that tolerances are relative to"},
           {"--rtol", "R", "Allow |a - e| <= atol + rtol |e| for each element (default: 0)"},
           {"--atol", "T", "See --rtol (default: 0)"},
           {"--norm-tol", "T", "Allow ||a - e|| <= T ||e|| for each row along the last axis"},
           threads_option(),
           {"--json", "", "Print one JSON object"},
           {"--quiet", "", "Print nothing if they are equal"}},
          run};
}

}  // namespace crunch::app
