#include "engine/language/syntax.hpp"

#include <algorithm>
#include <set>

#include "engine/language/characters.hpp"
#include "engine/language/tokens.hpp"

namespace crunch::language {
namespace {

using Form = Expression::Form;

/// From the loosest to the tightest, as in Python.
const std::vector<std::set<std::string>> binary_operators{
    {"<", "<=", ">", ">=", "==", "!="}, {"|"}, {"^"}, {"&"}, {"<<", ">>"}, {"+", "-"},
    {"*", "/", "//", "%", "@"}};

const std::set<std::string> augmented_operators{
    "+=", "-=", "*=", "/=", "//=", "%=", "@=", "&=", "|=", "^=", "**=", "<<=", ">>="};

const std::set<std::string> python_keywords{"and", "assert", "class", "def",   "del",    "else",
                                            "for", "if",     "in",    "is",    "lambda", "not",
                                            "or",  "return", "try",   "while", "with"};

class Parser {
 public:
  explicit Parser(std::string_view text) : tokens_(tokens_of(text)) {}

  std::vector<Statement> program() {
    std::vector<Statement> statements;
    while (next().sort != Token::Sort::end) {
      if (ends_statement()) {
        ++at_;
        continue;
      }
      statements.push_back(statement());
      if (!ends_statement()) refuse("the statement should end here");
    }
    return statements;
  }

 private:
  [[nodiscard]] const Token& next() const { return tokens_[at_]; }
  [[nodiscard]] bool is_at(std::string_view symbol) const {
    return next().sort == Token::Sort::symbol && next().text == symbol;
  }
  [[nodiscard]] bool ends_statement() const { return next().sort >= Token::Sort::newline || is_at(";"); }

  bool takes(std::string_view symbol) {
    if (!is_at(symbol)) return false;
    ++at_;
    return true;
  }

  [[noreturn]] void refuse(const std::string& message) const {
    if (next().sort != Token::Sort::name || !python_keywords.contains(next().text))
      throw PlacedError(next().place, message);
    throw PlacedError(next().place,
                      "a program has no '" + next().text +
                          "', and booleans take & | ~; h5crunch run takes scripts with loops, conditions and "
                          "definitions");
  }

  /// Most operations yield a value, so this spares building a graph that would be refused.
  void count_operation() {
    if (++operations_ > most_values) refuse("the program has more than a million operators and calls");
  }

  void expect(std::string_view symbol) {
    if (!takes(symbol)) refuse("'" + std::string(symbol) + "' is missing here");
  }

  static void require_target(const Expression& target) {
    if (target.form == Form::name || is_part_of_name(target)) return;
    if (target.form != Form::tuple && target.form != Form::list)
      throw PlacedError(target.place, "only a name, or one subscript of a name, can be assigned to");
    for (const Expression& part : target.parts) require_target(part);
  }

  bool takes_word(std::string_view word) {
    if (next().sort != Token::Sort::name || next().text != word) return false;
    ++at_;
    return true;
  }

  const std::string& word() {
    if (next().sort != Token::Sort::name) refuse("a name is missing here");
    return tokens_[at_++].text;
  }

  std::string dotted_name() {
    std::string path = word();
    while (takes(".")) path += "." + word();
    return path;
  }

  /// What follows `import`.
  std::vector<Import> imported_modules() {
    std::vector<Import> imports;
    do {
      imports.push_back({next().place, dotted_name()});
      if (takes_word("as")) imports.back().name = word();
    } while (takes(","));
    return imports;
  }

  /// What follows `from`.
  std::vector<Import> imported_names() {
    const std::size_t place = next().place;
    const std::string module = dotted_name();
    if (!takes_word("import")) refuse("'import' is missing here");
    if (takes("*")) return {{place, module, "*"}};
    const bool has_brackets = takes("(");
    std::vector<Import> imports;
    do {
      const std::string& name = word();
      imports.push_back({place, module + "." + name, takes_word("as") ? word() : name});
    } while (takes(",") && !is_at(")"));
    if (has_brackets) expect(")");
    return imports;
  }

  Statement augmented(const Expression& target) {
    require_target(target);
    if (target.form != Form::name && !is_part_of_name(target)) refuse(next().text + " takes one name");
    Token symbol = tokens_[at_++];
    symbol.text.pop_back();
    Expression chain{Form::chain, target.place};
    chain.parts.push_back(target);
    chain.parts.push_back(holding(Form::binary, symbol, listing(&Parser::expression)));
    return {{target}, std::move(chain), true};
  }

  Statement statement() {
    const Expression nothing{Form::nothing, next().place};
    if (takes_word("import")) return {.value = nothing, .imports = imported_modules()};
    if (takes_word("from")) return {.value = nothing, .imports = imported_names()};
    Statement result{{}, listing(&Parser::expression)};
    if (next().sort == Token::Sort::symbol && augmented_operators.contains(next().text))
      return augmented(result.value);
    while (takes("=")) {
      require_target(result.targets.emplace_back(std::move(result.value)));
      result.value = listing(&Parser::expression);
    }
    return result;
  }

  [[nodiscard]] bool ends_listing() const {
    return ends_statement() || is_at(")") || is_at("]") || is_at("=");
  }

  /// One `element`, or with commas a tuple of them.
  Expression listing(Expression (Parser::*element)()) {
    Expression first = (this->*element)();
    if (!is_at(",")) return first;
    Expression tuple{Form::tuple, first.place};
    tuple.parts.push_back(std::move(first));
    while (takes(",") && !ends_listing()) tuple.parts.push_back((this->*element)());
    return tuple;
  }

  /// Elements up to a closing bracket.
  Expression enclosed(Form form, std::size_t place, Expression (Parser::*element)(),
                      std::string_view closing) {
    Expression result{form, place};
    while (!is_at(closing)) {
      result.parts.push_back((this->*element)());
      if (!takes(",")) break;
    }
    expect(closing);
    return result;
  }

  Expression expression() { return operation(0); }

  static Expression chained(Expression chain) {
    return chain.parts.size() == 1 ? std::move(chain.parts[0]) : std::move(chain);
  }

  static Expression holding(Form form, const Token& token, Expression part) {
    Expression result{form, token.place, token.text};
    result.parts.push_back(std::move(part));
    return result;
  }

  Expression operation(std::size_t level) {
    if (level == binary_operators.size()) return signed_power();
    const Token& first = next();
    Expression chain = holding(Form::chain, first, operation(level + 1));
    while (next().sort == Token::Sort::symbol && binary_operators[level].contains(next().text)) {
      if (level == 0 && chain.parts.size() > 1)
        refuse("comparisons can't be chained; write (a < b) & (b < c)");
      count_operation();
      const Token& symbol = tokens_[at_++];
      chain.parts.push_back(holding(Form::binary, symbol, operation(level + 1)));
    }
    return chained(std::move(chain));
  }

  /// Every kind of nesting comes through here.
  Expression signed_power() {
    constexpr int deepest = 100;
    if (depth_++ > deepest) refuse("the nesting is deeper than 100");
    const Token& first = next();
    const bool is_signed = takes("-") || takes("+") || takes("~");
    Expression result = is_signed ? holding(Form::unary, first, signed_power()) : power();
    --depth_;
    return result;
  }

  Expression power() {
    const Token& first = next();
    Expression chain = holding(Form::chain, first, atom());
    for (const Token* token = &next();; token = &next()) {
      if (takes(".")) {
        chain.parts.push_back({Form::attribute, next().place, word()});
      } else if (takes("(")) {
        count_operation();
        chain.parts.push_back(enclosed(Form::call, token->place, &Parser::argument, ")"));
      } else if (takes("[")) {
        chain.parts.push_back(holding(Form::subscript, *token, listing(&Parser::index)));
        expect("]");
      } else {
        if (takes("**")) chain.parts.push_back(holding(Form::binary, *token, signed_power()));
        return chained(std::move(chain));
      }
    }
  }

  Expression argument() {
    const Token& name = next();
    if (name.sort != Token::Sort::name || tokens_[at_ + 1].sort != Token::Sort::symbol ||
        tokens_[at_ + 1].text != "=")
      return expression();
    at_ += 2;
    return holding(Form::keyword, name, expression());
  }

  Expression index() {
    const auto bound = [&] {
      return is_at(":") || is_at(",") || is_at("]") ? Expression{Form::nothing} : expression();
    };
    const Token& first = next();
    Expression start = is_at(":") ? bound() : expression();
    if (!is_at(":")) return start;
    Expression slice = holding(Form::slice, first, std::move(start));
    while (slice.parts.size() < 3) slice.parts.push_back(takes(":") ? bound() : Expression{Form::nothing});
    return slice;
  }

  Expression atom() {
    const Token& token = next();
    if (takes("...")) return {Form::ellipsis, token.place};
    if (takes("[")) return enclosed(Form::list, token.place, &Parser::expression, "]");
    if (takes("(")) {
      Expression inner = is_at(")") ? Expression{Form::tuple, token.place} : listing(&Parser::expression);
      expect(")");
      return inner;
    }
    if (token.sort > Token::Sort::name ||
        (token.sort == Token::Sort::name && python_keywords.contains(token.text)))
      refuse("a value is missing here");
    ++at_;
    if (token.sort == Token::Sort::name) return {Form::name, token.place, token.text};
    return {token.sort == Token::Sort::number ? Form::number : Form::string, token.place, token.text};
  }

  std::vector<Token> tokens_;
  std::size_t at_ = 0;
  int depth_ = 0;
  int operations_ = 0;
};

}  // namespace

bool is_part_of_name(const Expression& expression) {
  const std::vector<Expression>& parts = expression.parts;
  return expression.form == Form::chain && parts.size() == 2 && parts[0].form == Form::name &&
         parts[1].form == Form::subscript;
}

int line_at(std::string_view text, std::size_t place) {
  int line = 1;
  for (std::size_t at = 0; at < place; ++at) line += line_break_bytes(text.substr(at)) == 1 ? 1 : 0;
  return line;
}

std::string PlacedError::in(std::string_view text) const {
  constexpr std::size_t context = 100;
  std::size_t start =
      std::max(text.substr(0, place_).find_last_of("\r\n") + 1, place_ - std::min(place_, context));
  if (start == 0 && place_ >= byte_order_mark.size() && text.starts_with(byte_order_mark))
    start = byte_order_mark.size();
  std::string line(
      text.substr(start, std::min(text.find_first_of("\r\n", place_), place_ + context) - start));
  std::ranges::replace(line, '\t', ' ');
  const std::string_view before = text.substr(start, place_ - start);
  const std::string gap(before.size() - std::ranges::count_if(before, continues_character), ' ');
  return "line " + std::to_string(line_at(text, place_)) + ": " + what() + "\n    " + line + "\n    " + gap +
         "^";
}

std::vector<Statement> parse_program(std::string_view text) {
  if (text.size() > most_program_bytes) throw InputError("the program is longer than 32 MiB");
  return Parser(text).program();
}

}  // namespace crunch::language
