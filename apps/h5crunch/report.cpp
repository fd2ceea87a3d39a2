#include "report.hpp"

#include <fmt/core.h>

#include "crunch/h5/result_file.hpp"
#include "json.hpp"

namespace crunch::app {
namespace {

Index count_of(const output::Report& report, const char* name) {
  return h5::find<Index>(report.facts, name).value_or(0);
}

std::string counted(Index count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void warn_of_values(const output::Report& report) {
  const bool is_single = !report.type.is_double;
  if (const Index count = count_of(report, "non_finite"); count > 0) {
    const bool may_overflow = is_single && count_of(report, "failed") == 0;
    sys::warn(fmt::format("{} has {}{}", report.output, counted(count, "NaN or infinite value"),
                          may_overflow ? "; if single precision overflowed, use --precision double" : ""));
  }
  if (count_of(report, "underflowed") > 0) {
    sys::warn(fmt::format("{} has values that underflowed, and lost some or all of their digits; {}",
                          report.output, is_single ? "use --precision double" : "scale the input up"));
  }
  if (const Index count = count_of(report, "ill_conditioned"); count > 0) {
    sys::warn(fmt::format(
        "{} has {} whose pivots span more than the precision can hold, so that no digit may be right{}",
        report.output, counted(count, "ill-conditioned item"), is_single ? "; use --precision double" : ""));
  }
}

void tell_failures(const output::Report& report) {
  if (report.facts.contains("program")) {
    if (count_of(report, "failed") == 0) return;
    std::string calls;
    for (const std::string& call : h5::find<std::vector<std::string>>(report.facts, "failed_calls")
                                       .value_or(std::vector<std::string>{})) {
      calls += (calls.empty() ? ": " : ", ") + call;
    }
    return sys::tell(fmt::format("error: {} could not be factored and became NaN{}",
                                 counted(count_of(report, "failed"), "item"), calls));
  }
  const Index right_sides = count_of(report, "failed_right_sides");
  if (const Index count = count_of(report, "failed") - right_sides; count > 0) {
    sys::tell(
        fmt::format("error: {0} has {1} that could not be factored and became NaN; {0}{2} lists them\n"
                    "Such an item is singular, not positive where it must be, or not finite{3}",
                    report.output, counted(count, "item"), h5::failed_suffix,
                    report.type.is_double ? "" : "; --precision double may help"));
  }
  if (right_sides > 0) {
    sys::tell(
        fmt::format("error: {0} has {1} whose B is not finite; {0}{2} lists them\n"
                    "Only the columns of B that hold such a value became NaN, and the others are right",
                    report.output, counted(right_sides, "item"), h5::failed_suffix));
  }
}

std::string summary(const output::Report& report) {
  const auto count = [&](const char* name) { return static_cast<double>(count_of(report, name)); };
  const auto number = [&](const std::string& name) {
    return h5::find<double>(report.facts, name).value_or(0);
  };
  std::string line =
      fmt::format("{} {} {}", report.output, to_string(report.shape), type_name(report.kind, report.type));
  if (report.was_finished) return line + " is finished already";
  line += fmt::format(" in {:.3f} s", number("seconds_total"));
  if (const auto pace = h5::find<std::string>(report.facts, "pace")) {
    line += fmt::format(
        ", {:.0f} MB/s on {}; {} set the pace ({:.3f} s)", count("bytes_in") / number("seconds_total") / 1e6,
        h5::find<std::string>(report.facts, "backend").value_or(""), *pace, number("seconds_" + *pace));
  }
  if (count("bytes_reused") > 0) {
    line += fmt::format("; {:.0f}% reused", 100 * count("bytes_reused") / count("bytes_out"));
  }
  if (report.facts.contains("verify_error")) {
    line += fmt::format("; verified to {:.1e}", number("verify_error"));
  }
  return line;
}

}  // namespace

sys::ExitCode show_report(const output::Report& report, const Arguments& arguments) {
  warn_of_values(report);
  if (!arguments.has("--quiet")) sys::tell(arguments.command + ": " + summary(report));
  if (arguments.has("--json")) print_json(report);
  tell_failures(report);
  return count_of(report, "failed") == 0 ? sys::ExitCode::done : sys::ExitCode::mismatch;
}

}  // namespace crunch::app
