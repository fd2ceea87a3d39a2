#include "engine/language/tokens.hpp"

#include <algorithm>
#include <cctype>
#include <optional>

#include "engine/language/characters.hpp"

namespace crunch::language {
namespace {

bool is_digit(std::string_view text, std::size_t at) {
  return at < text.size() && text[at] >= '0' && text[at] <= '9';
}

std::size_t name_end(std::string_view text, std::size_t at) {
  while (at < text.size() && letter_bytes(text.substr(at)) > 0) at += letter_bytes(text.substr(at));
  return at;
}

std::size_t number_end(std::string_view text, std::size_t at) {
  const bool is_hexadecimal = text.substr(at).starts_with('x') || text.substr(at).starts_with('X');
  while (at < text.size()) {
    const bool is_sign = !is_hexadecimal && (text[at] == '+' || text[at] == '-') &&
                         (text[at - 1] == 'e' || text[at - 1] == 'E');
    if (letter_bytes(text.substr(at)) != 1 && text[at] != '.' && !is_sign) break;
    ++at;
  }
  return at;
}

bool is_quote(std::string_view text, std::size_t at) {
  return at < text.size() && (text[at] == '"' || text[at] == '\'');
}

/// Only a docstring has a use for backslashes, so they stay as they are, and only triple quotes may hold any.
Token string_at(std::string_view text, std::size_t& at) {
  const std::size_t start = at;
  if (!is_quote(text, at)) ++at;
  const bool is_triple = text.substr(at).starts_with(std::string(3, text[at]));
  const std::string_view quotes = text.substr(at, is_triple ? 3 : 1);
  const std::size_t first = at += quotes.size();
  for (; at < text.size(); at += text[at] == '\\' ? 2 : 1) {
    if (text.substr(at).starts_with(quotes)) {
      at += quotes.size();
      return {Token::Sort::string, start, std::string(text.substr(first, at - quotes.size() - first))};
    }
    if (!is_triple && (text[at] == '\\' || line_break_bytes(text.substr(at)) > 0)) break;
  }
  throw PlacedError(
      start, is_triple ? "this string has no end" : "this string has no end on its line, or has a backslash");
}

Token token_at(std::string_view text, std::size_t& at) {
  const std::size_t start = at;
  const auto up_to = [&](Token::Sort sort, std::size_t end) {
    return Token{sort, start, std::string(text.substr(start, (at = end) - start))};
  };
  if (is_digit(text, at) || (text[at] == '.' && is_digit(text, at + 1)))
    return up_to(Token::Sort::number, number_end(text, at + 1));
  const bool has_prefix = std::string_view("rRuU").find(text[at]) != std::string_view::npos;
  if (is_quote(text, at + (has_prefix ? 1 : 0))) return string_at(text, at);
  if (name_end(text, at) > at) return up_to(Token::Sort::name, name_end(text, at));
  for (const std::string_view symbol :
       {"...", "**=", "//=", "<<=", ">>=", "**", "//", "<<", ">>", "<=", ">=",
        "==",  "!=",  "+=",  "-=",  "*=",  "/=", "%=", "@=", "&=", "|=", "^="}) {
    if (text.substr(at).starts_with(symbol)) return up_to(Token::Sort::symbol, at + symbol.size());
  }
  if (std::string_view("+-*/%@&|^~<>=()[],:;.").find(text[at]) == std::string_view::npos)
    throw PlacedError(start, why_meaningless(text.substr(at)));
  return up_to(Token::Sort::symbol, at + 1);
}

/// Python takes no indented statement outside a block. A whole program may be indented, as in a shell script.
class Indentation {
 public:
  /// `line` is the text from the start of a statement's line.
  void require_usual(std::string_view line, std::size_t place) {
    const std::string_view own = line.substr(0, line.find_first_not_of(" \t"));
    if (!first_) first_ = own;
    if (own == first_) return;
    throw PlacedError(place,
                      "this line is indented unlike the first; to go on with the line before, put brackets "
                      "around both, or end that one with a backslash");
  }

 private:
  std::optional<std::string_view> first_;
};

}  // namespace

std::vector<Token> tokens_of(std::string_view text) {
  if (text.find('\0') != std::string_view::npos)
    throw InputError("the program has zero bytes, as text in UTF-16 has; save it as UTF-8");
  std::vector<Token> tokens;
  Indentation indentation;
  int brackets = 0;
  std::size_t at = text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
  for (std::size_t line = at; at < text.size();) {
    const std::string_view rest = text.substr(at);
    if (rest[0] == '#') {
      at = std::min(text.find_first_of("\r\n", at), text.size());
    } else if (rest[0] == '\\' && line_break_bytes(rest.substr(1)) > 0) {
      at += 1 + line_break_bytes(rest.substr(1));
    } else if (line_break_bytes(rest) > 0) {
      if (brackets == 0) tokens.push_back({Token::Sort::newline, at});
      line = at += line_break_bytes(rest);
    } else if (std::isspace(static_cast<unsigned char>(rest[0])) != 0) {
      ++at;
    } else {
      const bool begins_line = tokens.empty() || tokens.back().sort == Token::Sort::newline;
      const Token& token = tokens.emplace_back(token_at(text, at));
      // The parser refuses the head of a block, and says more about that than the indentation could.
      if (begins_line && tokens.size() > 2 && tokens[tokens.size() - 3].text == ":") break;
      if (begins_line) indentation.require_usual(text.substr(line), token.place);
      if (token.sort != Token::Sort::symbol) continue;
      if (token.text == "(" || token.text == "[") ++brackets;
      if ((token.text == ")" || token.text == "]") && brackets > 0) --brackets;
    }
  }
  tokens.push_back({Token::Sort::end, text.find_last_not_of(" \t\r\n") + 1});
  return tokens;
}

bool is_name(std::string_view text) {
  return !text.empty() && !is_digit(text, 0) && name_end(text, 0) == text.size();
}

}  // namespace crunch::language
