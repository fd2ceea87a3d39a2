#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "crunch/core/shape.hpp"

// Each parser takes the whole text, or throws InputError.
namespace crunch {

/// The fields between the separators, without the blanks around them.
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, char separator);

/// It changes only the letters of ASCII.
[[nodiscard]] std::string lower_case(std::string_view text);

[[nodiscard]] Index parse_integer(std::string_view text);

/// "64,4096"
[[nodiscard]] Shape parse_integers(std::string_view text);

/// A finite number.
[[nodiscard]] double parse_real(std::string_view text);
[[nodiscard]] double parse_positive(std::string_view text);
[[nodiscard]] double parse_non_negative(std::string_view text);

/// As Python writes a number: "2", "1e-3", "2j", "1-2j", "(1-2j)".
[[nodiscard]] c128 parse_scalar(std::string_view text);

/// A positive number of bytes, in binary units: "4096", "512M", "1.5GiB".
[[nodiscard]] Index parse_size(std::string_view text);

/// A short text that `parse_size` reads as `bytes` or slightly more.
[[nodiscard]] std::string size_text(Index bytes);

}  // namespace crunch
