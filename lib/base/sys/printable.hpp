#pragma once

#include <string>
#include <string_view>

namespace crunch::sys {

/// The text with all that a terminal would obey, rather than show, spelt out as in Python: control characters
/// (`\n`, `\x1b`), the marks that reverse the direction of text (`\u202e`), and bytes that aren't UTF-8.
[[nodiscard]] std::string printable(std::string_view text);

/// The same for a message, whose line breaks stay.
[[nodiscard]] std::string printable_lines(std::string_view text);

}  // namespace crunch::sys
