#include "crunch/arrays/detail/expansion.hpp"

#include <cstring>
#include <stdexcept>
#include <unordered_map>

#include "crunch/arrays/detail/operations.hpp"

namespace crunch::detail::arrays {
namespace {

/// `operations.code_of`, without the search that would be most of the time of a launch.
int code_of(const Operation& operation) {
  static constexpr auto key = [](const Operation& of) {
    const auto number = [](Type type) { return type.is_boolean() ? element_types : number_of(type); };
    return static_cast<int>(of.function) << 8 | number(of.in) << 4 | number(of.out);
  };
  static const std::unordered_map<int, int> codes = [] {
    std::unordered_map<int, int> all;
    for (int code = 0; code < operations.count; ++code) all.emplace(key(operations.entries[code]), code);
    return all;
  }();
  const auto found = codes.find(key(operation));
  return found == codes.end() ? -1 : found->second;
}

class Expansion {
 public:
  /// A definition's bits, read as a type. So a conversion between i64 and u64 costs nothing.
  struct Value {
    int number = -1;
    Type type{};
  };

  Value operand(int number, Type type) {
    return define({.code = Definition::operand, .bits = {static_cast<u32>(number)}}, type);
  }

  Value constant(const Literal& literal, Type type) {
    Definition definition{Definition::constant};
    with_element(type, [&]<class T>(T) {
      std::array<T, sizeof(definition.bits) / sizeof(T)> repeated{};
      repeated.fill(std::visit(
          [&]<class From>(From from) {
            return type.is_boolean() ? converted<T>(from == From{} ? 0 : 1) : converted<T>(from);
          },
          literal.value));
      std::memcpy(definition.bits.data(), repeated.data(), sizeof(repeated));
    });
    return define(definition, type);
  }

  Value convert(Value value, Type to) {
    const Type from = value.type;
    if (from == to) return value;
    if (is_constant(value)) return constant(literal_of(value), to);
    if (to.is_boolean()) return apply(Function::not_equal, value, constant(0, from));
    if (from.is_boolean()) return convert({value.number, type_of<u8>}, to);
    if (from.is_complex && !to.is_complex) return convert(apply(Function::real, value), to);
    if (to.is_complex && !from.is_complex) {
      return apply(Function::make_complex, convert(value, to.real()), constant(0, to.real()));
    }
    if (from.is_integer() && to.is_integer()) return resize(value, to);
    if (code_of({conversion, from, to}) >= 0) return emit({conversion, from, to}, value);
    // As in `whole_part`.
    return convert(convert(value, to == type_of<u32> ? type_of<i64> : type_of<i32>), to);
  }

  Value apply(Function function, Value a) { return apply(function, a, {}); }

  Value apply(Function function, Value a, Value b) {
    using enum Function;
    if (!a.type.is_complex && (function == conj || function == real)) return a;
    if (!a.type.is_complex && function == abs_squared) return apply(square, a);
    if (a.type.is_floating()) return emit({function, a.type, value_type(function, a.type)}, a, b);
    return b.number >= 0 && a.type != b.type ? compare_mixed(function, a, b) : apply_exact(function, a, b);
  }

  Value choose(Value condition, Value a, Value b) {
    condition = convert(condition, boolean);
    if (is_constant(condition)) return definitions_[condition.number].bits[0] != 0 ? a : b;
    const Type moved = moved_as(a.type.bytes());
    return define({code_of({Function::where, moved, moved}), {a.number, b.number, condition.number}}, a.type);
  }

  std::vector<Definition> finish(Value result) {
    const Type moved = moved_as(result.type.bytes());
    if (definitions_[result.number].code < 0) result = emit({conversion, moved, moved}, result);
    definitions_.erase(definitions_.begin() + result.number + 1, definitions_.end());
    return std::move(definitions_);
  }

 private:
  /// An equal definition is used again, so a narrow integer is widened only once.
  Value define(const Definition& definition, Type type) {
    const auto number = static_cast<int>(std::ranges::find(definitions_, definition) - definitions_.begin());
    if (number == std::ssize(definitions_)) definitions_.push_back(definition);
    return {number, type};
  }

  Value emit(const Operation& operation, Value a) { return emit(operation, a, {}); }

  Value emit(const Operation& operation, Value a, Value b) {
    const int code = code_of(operation);
    if (code < 0)
      throw std::logic_error("the kernels lack an operation on " + std::string(operation.in.name()));
    return define({code, {a.number, b.number, -1}}, operation.out);
  }

  [[nodiscard]] bool is_constant(Value value) const {
    return definitions_[value.number].code == Definition::constant;
  }

  [[nodiscard]] Literal literal_of(Value value) const {
    Literal literal;
    with_element(value.type, [&]<class T>(T element) {
      std::memcpy(&element, definitions_[value.number].bits.data(), sizeof(T));
      literal = scalar_cast<std::conditional_t<std::is_integral_v<T>, T, c128>>(element);
    });
    return literal;
  }

  /// From one integer to another.
  Value resize(Value value, Type to) {
    const Index bytes = value.type.bytes();
    if (bytes == to.bytes()) return {value.number, to};
    if (bytes >= 4 && bytes > to.bytes()) {
      return {emit({conversion, integer_type(bytes, true), moved_as(to.bytes())}, value).number, to};
    }
    return resize(emit({conversion, value.type, type_of<i64>}, value), to);
  }

  Value apply_exact(Function function, Value a, Value b) {
    using enum Function;
    const Type type = a.type;
    const auto is_one_of = [&](std::initializer_list<Function> some) {
      return std::ranges::count(some, function) > 0;
    };
    if (is_one_of({floor, ceil, rint, trunc})) return a;
    if (function == abs && (type.is_unsigned() || type.is_boolean())) return a;
    if (is_one_of({imag, isnan, isinf, isfinite}))
      return constant(function == isfinite ? 1 : 0, value_type(function, type));
    if (function == square) return apply(multiply, a, a);
    if (function == invert) return apply(bitwise_xor, a, constant(-1, type));
    if (is_one_of({fmin, fmax})) return apply(function == fmin ? minimum : maximum, a, b);
    if (type.is_boolean() && is_one_of({add, maximum})) return apply(bitwise_or, a, b);
    if (type.is_boolean() && is_one_of({multiply, minimum})) return apply(bitwise_and, a, b);
    if (type.bytes() == 1 && is_one_of({bitwise_and, bitwise_or, bitwise_xor})) {
      return {emit({function, type_of<u8>, type_of<u8>}, a, b).number, type};
    }
    const auto in = [&](Type wide) { return Operation{function, wide, value_type(function, wide)}; };
    const Type wide = type == type_of<u64> && code_of(in(type)) >= 0 ? type : type_of<i64>;
    a = convert(a, wide);
    if (b.number >= 0) b = convert(b, wide);
    return convert(emit(in(wide), a, b), value_type(function, type));
  }

  /// i64 with u64. A negative number is less than any of the others, and the rest compare as u64.
  Value compare_mixed(Function function, Value a, Value b) {
    const bool is_first_signed = a.type == type_of<i64>;
    const Value negative = apply(Function::less, is_first_signed ? a : b, constant(0, type_of<i64>));
    const Value otherwise = apply(function, convert(a, type_of<u64>), convert(b, type_of<u64>));
    const bool holds = function == Function::not_equal || (function != Function::equal && is_first_signed);
    return choose(negative, constant(holds ? 1 : 0, boolean), otherwise);
  }

  std::vector<Definition> definitions_;
};

}  // namespace

std::vector<Definition> expand(const Chain& chain) {
  Expansion expansion;
  std::vector<Expansion::Value> values;
  values.reserve(chain.steps().size());
  for (const Chain::Step& step : chain.steps()) {
    const auto argument = [&](int k) {
      return k < std::ssize(step.arguments) ? values[step.arguments[k]] : Expansion::Value{};
    };
    if (step.kind == Chain::Kind::operand) {
      values.push_back(expansion.operand(step.arguments[0], step.type));
    } else if (step.kind == Chain::Kind::constant) {
      values.push_back(expansion.constant(step.constant, step.type));
    } else if (step.kind == Chain::Kind::conversion) {
      values.push_back(expansion.convert(argument(0), step.type));
    } else if (step.function == Function::where) {
      values.push_back(expansion.choose(argument(0), argument(1), argument(2)));
    } else {
      values.push_back(expansion.apply(step.function, argument(0), argument(1)));
    }
  }
  return expansion.finish(values.back());
}

}  // namespace crunch::detail::arrays
