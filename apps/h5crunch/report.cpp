#include "report.hpp"

#include <fmt/core.h>

#include "json.hpp"

namespace crunch::app {
namespace {

std::string summary(const stream::Report& report) {
  const auto count = [&](const char* name) {
    return static_cast<double>(h5::find<Index>(report.facts, name).value_or(0));
  };
  const auto number = [&](const std::string& name) {
    return h5::find<double>(report.facts, name).value_or(0);
  };
  std::string line = fmt::format("{} {} {}", report.output, to_string(report.shape), report.type.name());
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

sys::ExitCode show_report(const stream::Report& report, const Arguments& arguments) {
  if (const Index count = h5::find<Index>(report.facts, "non_finite").value_or(0); count > 0) {
    sys::warn(
        fmt::format("{} has {} NaN or infinite value{}{}", report.output, count, count == 1 ? "" : "s",
                    report.type.is_double ? "" : "; if single precision overflowed, use --precision double"));
  }
  if (!arguments.has("--quiet")) fmt::print(stderr, "{}: {}\n", arguments.command, summary(report));
  if (arguments.has("--json")) print_json(report);
  return sys::ExitCode::done;
}

}  // namespace crunch::app
