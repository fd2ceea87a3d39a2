#include "crunch/language/tokens.hpp"

#include <algorithm>
#include <cctype>

namespace crunch::language {
namespace {

bool is_digit(std::string_view text, std::size_t at) {
  return at < text.size() && text[at] >= '0' && text[at] <= '9';
}
bool is_letter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

std::size_t number_end(std::string_view text, std::size_t at) {
  while (at < text.size()) {
    const bool is_sign = (text[at] == '+' || text[at] == '-') && (text[at - 1] == 'e' || text[at - 1] == 'E');
    if (!is_letter(text[at]) && text[at] != '.' && !is_sign) break;
    ++at;
  }
  return at;
}

Token token_at(std::string_view text, std::size_t& at) {
  const std::size_t start = at;
  const auto up_to = [&](Token::Sort sort, std::size_t end) {
    return Token{sort, start, std::string(text.substr(start, (at = end) - start))};
  };
  if (is_digit(text, at) || (text[at] == '.' && is_digit(text, at + 1)))
    return up_to(Token::Sort::number, number_end(text, at + 1));
  if (is_letter(text[at]))
    return up_to(Token::Sort::name,
                 std::find_if_not(text.begin() + at, text.end(), is_letter) - text.begin());
  if (text[at] == '"' || text[at] == '\'') {
    const std::size_t end = text.find_first_of(std::string{text[at], '\n', '\\'}, at + 1);
    if (end == std::string_view::npos || text[end] != text[at]) {
      throw PlacedError(start, "this string has no end on its line, or has a backslash");
    }
    at = end + 1;
    return {Token::Sort::string, start, std::string(text.substr(start + 1, end - start - 1))};
  }
  for (const std::string_view symbol : {"...", "**", "//", "<=", ">=", "==", "!="}) {
    if (text.substr(at).starts_with(symbol)) return up_to(Token::Sort::symbol, at + symbol.size());
  }
  if (std::string_view("+-*/%@&|^~<>=()[],:;.").find(text[at]) == std::string_view::npos) {
    throw PlacedError(start, "this character has no meaning in a program");
  }
  return up_to(Token::Sort::symbol, at + 1);
}

}  // namespace

std::vector<Token> tokens_of(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  std::vector<Token> tokens;
  int brackets = 0;
  for (std::size_t at = text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    if (rest[0] == '#') {
      at = std::min(text.find('\n', at), text.size());
    } else if (rest.starts_with("\\\n") || rest.starts_with("\\\r\n")) {
      at = text.find('\n', at) + 1;
    } else if (std::isspace(static_cast<unsigned char>(rest[0])) != 0) {
      if (rest[0] == '\n' && brackets == 0) tokens.push_back({Token::Sort::newline, at});
      ++at;
    } else {
      const Token& token = tokens.emplace_back(token_at(text, at));
      if (token.sort != Token::Sort::symbol) continue;
      if (token.text == "(" || token.text == "[") ++brackets;
      if ((token.text == ")" || token.text == "]") && brackets > 0) --brackets;
    }
  }
  tokens.push_back({Token::Sort::end, text.find_last_not_of(" \t\r\n") + 1});
  return tokens;
}

}  // namespace crunch::language
