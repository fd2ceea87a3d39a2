#include "report.hpp"

#include <fmt/core.h>

#include "files/writing/result_file.hpp"
#include "json.hpp"

namespace crunch::app {
namespace {

Index count_of(const output::Report& report, const char* name) {
  return h5::find<Index>(report.facts, name).value_or(0);
}

std::string counted(Index count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void warn_of_counts(const std::string& subject, const h5::Attributes& counts, bool is_single,
                    bool has_failed_items) {
  if (const Index count = h5::find<Index>(counts, "non_finite").value_or(0); count > 0) {
    sys::warn(fmt::format(
        "{} has {}{}", subject, counted(count, "NaN or infinite value"),
        is_single && !has_failed_items ? "; if single precision overflowed, use --precision double" : ""));
  }
  if (h5::find<Index>(counts, "underflowed") > 0) {
    sys::warn(fmt::format("{} has values that underflowed, and lost some or all of their digits; {}", subject,
                          is_single ? "use --precision double" : "scale the input up"));
  }
}

void warn_of_values(const output::Report& report) {
  const bool has_failed_items = count_of(report, "failed") > 0;
  for (const output::Result& result : report.results)
    warn_of_counts(result.address, result.counts, !result.type.is_double, has_failed_items);
  const output::Result& first = report.results[0];
  if (first.counts.empty())
    warn_of_counts(first.address + " with the results beside it", report.facts, !first.type.is_double,
                   has_failed_items);
  if (count_of(report, "verify_items") > 0 && count_of(report, "verify_values") == 0)
    sys::warn("--verify found no finite value to check");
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
  const output::Result& result = report.results[0];
  const Index right_sides = count_of(report, "failed_right_sides");
  if (const Index count = count_of(report, "failed") - right_sides; count > 0) {
    sys::tell(
        fmt::format("error: {0} has {1} that could not be factored and became NaN; {0}{2} lists them\n"
                    "Such an item is singular or so nearly that no digit would be right, not positive where "
                    "it must be, or not finite{3}",
                    result.address, counted(count, "item"), h5::failed_suffix,
                    result.type.is_double ? "" : "; --precision double may help"));
  }
  if (right_sides > 0) {
    sys::tell(
        fmt::format("error: {0} has {1} whose B is not finite; {0}{2} lists them\n"
                    "Only the columns of B that hold such a value became NaN, and the others are right",
                    result.address, counted(right_sides, "item"), h5::failed_suffix));
  }
}

std::string summary(const output::Report& report) {
  const auto count = [&](const char* name) { return static_cast<double>(count_of(report, name)); };
  const auto number = [&](const std::string& name) {
    return h5::find<double>(report.facts, name).value_or(0);
  };
  std::string line;
  for (const output::Result& result : report.results) {
    line += fmt::format("{}{} {} {}", line.empty() ? "" : ", ", result.address, to_string(result.shape),
                        result.type.name());
  }
  if (report.was_finished) return line + (report.results.size() == 1 ? " is" : " are") + " finished already";
  line += fmt::format(" in {:.3f} s", number("seconds_total"));
  if (const auto pace = h5::find<std::string>(report.facts, "pace")) {
    line += fmt::format(", {:.0f} MB/s on {}; {} set the pace ({:.3f} s)",
                        count("bytes_in") / number("seconds_total") / 1e6,
                        h5::find<std::string>(report.facts, "backend") == "Cuda" ? "the GPU" : "the CPU",
                        *pace, number("seconds_" + *pace));
  }
  if (count("bytes_reused") > 0) {
    line += fmt::format("; {:.0f}% reused", 100 * count("bytes_reused") / count("bytes_out"));
  }
  if (count("verify_values") > 0) {
    line += fmt::format("; verified to {:.1e}", number("verify_error"));
  }
  const auto host_calls = h5::find<std::vector<std::string>>(report.facts, "host_calls");
  for (std::size_t i = 0; host_calls && i < host_calls->size(); ++i)
    line += (i == 0 ? "; on the host: " : ", ") + (*host_calls)[i];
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
