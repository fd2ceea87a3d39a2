#pragma once

#include <algorithm>
#include <bit>
#include <cctype>
#include <string>
#include <string_view>
#include <utility>

// What the characters of a program are. Its text is UTF-8, whose bytes sort as their characters do.
namespace crunch::language {

inline constexpr std::string_view byte_order_mark = "\ufeff";

/// Of the line break that `text` starts with, or zero. As in Python, that is LF, CR LF or CR.
[[nodiscard]] inline std::size_t line_break_bytes(std::string_view text) {
  return text.starts_with("\r\n") ? 2 : text.starts_with('\n') || text.starts_with('\r') ? 1 : 0;
}

[[nodiscard]] inline bool continues_character(char byte) {
  return std::countl_one(static_cast<unsigned char>(byte)) == 1;
}

/// The bytes of the first character. Empty if they aren't UTF-8.
[[nodiscard]] inline std::string_view first_character(std::string_view text) {
  const auto bytes = static_cast<std::size_t>(std::countl_one(static_cast<unsigned char>(text[0])));
  if (bytes == 0) return text.substr(0, 1);
  const bool is_whole = bytes >= 2 && bytes <= 4 && bytes <= text.size() &&
                        std::ranges::all_of(text.substr(1, bytes - 1), continues_character);
  return is_whole ? text.substr(0, bytes) : std::string_view{};
}

/// Of the first character if a name may hold it, or else zero. Beyond ASCII, those are the blocks of Unicode
/// that hold scripts, and not those of spaces, punctuation and symbols.
[[nodiscard]] inline std::size_t letter_bytes(std::string_view text) {
  constexpr std::pair<std::string_view, std::string_view> scripts[]{
      {"\u00b5", "\u00b5"}, {"\u00c0", "\u00d6"}, {"\u00d8", "\u00f6"},        {"\u00f8", "\u02c1"},
      {"\u0300", "\u0373"}, {"\u0386", "\u167f"}, {"\u1d00", "\u1ffc"},        {"\u2090", "\u209c"},
      {"\u2102", "\u2134"}, {"\u3041", "\ud7a3"}, {"\U0001d400", "\U0001d7ff"}};
  const std::string_view first = first_character(text);
  if (first.size() == 1)
    return std::isalnum(static_cast<unsigned char>(text[0])) != 0 || text[0] == '_' ? 1 : 0;
  const auto holds = [&](const auto& range) { return range.first <= first && first <= range.second; };
  return std::ranges::any_of(scripts, holds) ? first.size() : 0;
}

/// For a text that starts with a character which begins no token. Most come with text that was pasted.
[[nodiscard]] inline std::string why_meaningless(std::string_view text) {
  const std::string_view first = first_character(text);
  const auto is_between = [&](std::string_view low, std::string_view high) {
    return low <= first && first <= high;
  };
  if (first.empty() || text.starts_with("\xff\xfe"))
    return "this byte is not UTF-8; save the program as UTF-8";
  if (first == "\\") return "a backslash must be the last character of its line, with no blank after it";
  if (first == "\u00a0" || first == "\u202f") return "this is a no-break space; type a plain space";
  if (is_between("\u2000", "\u200a") || first == "\u3000")
    return "this is a typographic space; type a plain one";
  if (is_between("\u200b", "\u200f") || is_between("\u2028", "\u202e") || is_between("\u2060", "\u206f") ||
      first == "\u00ad" || first == byte_order_mark)
    return "there is an invisible character here; delete it";
  if (is_between("\u2010", "\u2015") || first == "\u2212") return "this is a typographic dash; type -";
  if (is_between("\u2018", "\u201f")) return "this is a typographic quote; type ' or \"";
  if (first == "\u00d7" || first == "\u00b7") return "this is a typographic sign; type *";
  return "this character has no meaning in a program";
}

}  // namespace crunch::language
