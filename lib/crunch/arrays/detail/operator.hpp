#pragma once

#include "crunch/arrays/detail/formulas.hpp"
#include "crunch/arrays/detail/integer_functions.hpp"
#include "crunch/arrays/detail/operations.hpp"

namespace crunch::detail::arrays {

/// The operation with this code, for the compiler.
template <int Code>
struct Operator {
  static constexpr Function function = operations.entries[Code].function;
  static constexpr int arity = operations.entries[Code].arity();
  using In = Element<number_of(operations.entries[Code].in)>;
  using Out = Element<number_of(operations.entries[Code].out)>;

  /// Of one element. `where` chooses between `a` and `b`, and a function of one operand ignores `b`.
  CRUNCH_INLINE static Out of(In a, [[maybe_unused]] In b, [[maybe_unused]] bool condition) {
    if constexpr (function == conversion) {
      return converted<Out>(a);
    } else if constexpr (function == Function::where && is_complex<In>) {
      return {condition ? a.re : b.re, condition ? a.im : b.im};
    } else if constexpr (function == Function::where) {
      return condition ? a : b;
    } else if constexpr (is_comparison(function)) {
      return comparison<function>(a, b);
    } else {
      return formula<function>(a, b);
    }
  }
};

}  // namespace crunch::detail::arrays
