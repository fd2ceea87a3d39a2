#pragma once

#include <optional>
#include <string>

namespace crunch::sys {

/// A line of text that tells this process from every other, on any machine and at any time.
[[nodiscard]] std::string process_identity();

/// Whether the process with this `identity` is still there. Nothing if that can't be seen from here, because
/// it runs on another machine or in another container.
[[nodiscard]] std::optional<bool> is_running(const std::string& identity);

}  // namespace crunch::sys
