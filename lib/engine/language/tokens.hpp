#pragma once

#include "engine/language/syntax.hpp"

namespace crunch::language {

struct Token {
  enum class Sort { number, string, name, symbol, newline, end };

  Sort sort;
  std::size_t place = 0;
  std::string text{};
};

/// The last is of the sort `end`. Lines that end within brackets, or with a backslash, go on. All other lines
/// must be indented alike.
[[nodiscard]] std::vector<Token> tokens_of(std::string_view text);

/// Whether `text` is one name, such as `x_1` or `σ`.
[[nodiscard]] bool is_name(std::string_view text);

}  // namespace crunch::language
