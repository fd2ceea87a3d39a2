#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "crunch/core/error.hpp"

// The part of Python's grammar that programs are written in.
namespace crunch::language {

/// An error at a byte of the program's text.
class PlacedError : public InputError {
 public:
  PlacedError(std::size_t place, const std::string& message) : InputError(message), place_(place) {}

  /// "line 2: ...", then that line, and a caret under the place.
  [[nodiscard]] std::string in(std::string_view text) const;

 private:
  std::size_t place_;
};

[[nodiscard]] int line_at(std::string_view text, std::size_t place);

struct Expression {
  enum class Form {
    /// These have their `text`. `nothing` is a part of a slice that is left out.
    number,
    string,
    name,
    ellipsis,
    nothing,
    /// These have their `parts`.
    tuple,
    list,
    slice,
    /// The operator `text` before one part.
    unary,
    /// A first part, and then what is done to it, from the left. So a long sum is no deeper than a short one.
    chain,
    /// The later parts of a chain: an operator with its right operand, `.text`, `[part]` and `(parts)`.
    binary,
    attribute,
    subscript,
    call,
    /// An argument `text=part`.
    keyword,
  };

  Form form;
  std::size_t place = 0;
  std::string text{};
  std::vector<Expression> parts{};
};

/// Whether it is `name[key]`.
[[nodiscard]] bool is_part_of_name(const Expression& expression);

/// `import numpy.fft as f` binds `f` to the `path` numpy.fft, and so does `from numpy import fft as f`.
struct Import {
  std::size_t place = 0;
  std::string path;
  /// Empty for an `import a.b` without `as`, and "*" for all the names of the module at `path`.
  std::string name{};
};

struct Statement {
  /// Names, subscripts of names, or tuples of those. None for a bare expression.
  std::vector<Expression> targets{};
  /// For `x -= y`, that is the chain `x - y`.
  Expression value;
  bool is_augmented = false;
  /// If there are any, the statement does nothing else.
  std::vector<Import> imports{};
};

inline constexpr std::size_t most_program_bytes = 32 << 20;
inline constexpr int most_values = 1'000'000;

/// Throws PlacedError, or InputError for a text that is too long.
[[nodiscard]] std::vector<Statement> parse_program(std::string_view text);

}  // namespace crunch::language
