#pragma once

#include "command.hpp"
#include "crunch/stream/report.hpp"

namespace crunch::app {

/// Prints the warnings about a result, and its summary line and JSON as the options say.
[[nodiscard]] sys::ExitCode show_report(const stream::Report& report, const Arguments& arguments);

}  // namespace crunch::app
