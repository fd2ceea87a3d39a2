#pragma once

#include "command.hpp"
#include "files/publishing/report.hpp"

namespace crunch::app {

/// Prints the warnings about a result, and its summary line and JSON as the options say.
[[nodiscard]] sys::ExitCode show_report(const output::Report& report, const Arguments& arguments);

}  // namespace crunch::app
