#pragma once

#include <string>
#include <vector>

#include "crunch/arrays/functions.hpp"
#include "crunch/arrays/literal.hpp"

namespace crunch {

/// Elementwise functions and conversions that run as one kernel. Each call adds a step and returns its
/// number, by which later steps name its value. The last step is the result. This is `exp(float32(counts) *
/// 0.5)`:
///
///     Chain chain;
///     const int counts = chain.convert(chain.operand({.exact = Exact::u16}), Type{});
///     chain.apply(Function::exp, {chain.apply(Function::multiply, {counts, chain.constant(0.5, Type{})})});
///
/// Each step rounds or wraps to its own type, so the result has the bits of one launch for each step.
class Chain {
 public:
  static constexpr int max_operands = 8;
  static constexpr int max_constants = 24;
  /// Functions and conversions.
  static constexpr int max_length = 32;

  enum class Kind { operand, constant, conversion, function };

  struct Step {
    Kind kind;
    /// Of its value.
    Type type;
    Function function{};
    /// The numbers of earlier steps. That of an operand is its place among the operands.
    std::vector<int> arguments{};
    Literal constant{};

    bool operator==(const Step&) const = default;
  };

  /// The next of the arrays that a launch is given.
  int operand(Type type);
  int constant(const Literal& value, Type type);

  /// NumPy's `astype`. A real type takes the real part, and a boolean says whether the value is not zero. An
  /// integer wraps to a narrower one. A floating value gives its whole part, and if that doesn't fit, what it
  /// gives in NumPy on x86. A value that has the type already is returned, and adds no step.
  int convert(int value, Type to);

  /// The arguments have one type, which the function `takes`, and the result has its `value_type`. But the
  /// condition of `where` may have any type, and i64 may be compared with u64, which is exact. Throws
  /// `std::invalid_argument` otherwise.
  int apply(Function function, const std::vector<int>& arguments);

  /// Adds the steps of `other`, with these values for its operands, and returns the number of its result.
  int append(const Chain& other, const std::vector<int>& operands);

  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }
  [[nodiscard]] Type type_of(int value) const { return steps_.at(value).type; }
  [[nodiscard]] Type result_type() const { return steps_.back().type; }
  [[nodiscard]] int count(Kind kind) const;

  /// Whether it has a step, and is within the bounds above.
  [[nodiscard]] bool is_within_bounds() const;

  /// Whether it can be launched, also in front of a Reduce: it is within the bounds above, and doesn't hold
  /// too many values at once. The answer is the same on every machine.
  [[nodiscard]] bool fits() const;

  /// The names of its functions and conversions, such as "to f32, multiply, exp".
  [[nodiscard]] std::string describe() const;

  bool operator==(const Chain&) const = default;

 private:
  int add(Step step);

  std::vector<Step> steps_;
};

}  // namespace crunch
