#pragma once

#include "crunch/arrays/copy.hpp"
#include "crunch/arrays/elementwise.hpp"
#include "held_array.hpp"

namespace crunch::test {

/// A chain with its operands.
struct Drawn {
  Shape shape;
  Chain chain{};
  std::vector<HeldArray> arrays{};
  std::vector<AnyArray> operands{};

  int add_operand(Random& random, Type type) {
    const Placement placement = random_placement(random, shape, true);
    operands.push_back(arrays.emplace_back(HeldArray::random(random, type, placement.size)).view(placement));
    return chain.operand(type);
  }

  /// A constant, an operand or an earlier value.
  int add_argument(Random& random, Type type) {
    const Index kind = random.between(0, 3);
    if (kind == 0)
      return chain.constant(random.coin() ? Literal(3 * random.unit()) : Literal(random.between(-3, 9)),
                            type);
    if (kind == 1 && std::ssize(operands) < Chain::max_operands) return add_operand(random, type);
    return chain.convert(static_cast<int>(random.between(0, std::ssize(chain.steps()) - 1)), type);
  }

  /// The result, dense, with a launch for each step.
  [[nodiscard]] HeldArray step_by_step(const Machine& machine) const {
    std::vector<HeldArray> values;
    for (const Chain::Step& step : chain.steps()) {
      const AnyArray to =
          values.emplace_back(HeldArray::zeros(step.type, element_count(shape))).view({shape});
      const auto argument = [&](int k) { return values[step.arguments[k]].view({shape}); };
      if (step.kind == Chain::Kind::operand)
        copy_array(default_space(), operands[step.arguments[0]], to, machine);
      if (step.kind == Chain::Kind::constant) fill_array(default_space(), step.constant, to, machine);
      if (step.kind == Chain::Kind::conversion) convert_array(default_space(), argument(0), to, machine);
      if (step.kind != Chain::Kind::function) continue;
      std::vector<ArrayOrConstant> arguments;
      for (int k = 0; k < arity_of(step.function); ++k) arguments.emplace_back(argument(k));
      apply_function(default_space(), step.function, argument(0).type, arguments, to, machine);
    }
    wait_for(default_space());
    return std::move(values.back());
  }
};

/// Half of all chains keep to types of up to 4 or 8 bytes, since a GPU has a kernel for each width.
inline Drawn draw_chain(Random& random, const Shape& shape, Index length,
                        const std::vector<Function>& functions) {
  const Index widest = std::array<Index, 4>{4, 8, 16, 16}[random.between(0, 3)];
  const auto draw_type = [&] {
    Type type = random_type(random);
    while (type.bytes() > widest || (widest == 4 && type.is_integer())) type = random_type(random);
    return type;
  };
  Drawn drawn{shape};
  Chain& chain = drawn.chain;
  int last = drawn.add_operand(random, draw_type());
  while (chain.count(Chain::Kind::function) + chain.count(Chain::Kind::conversion) < length) {
    const Function function = functions[random.between(0, std::ssize(functions) - 1)];
    const Type type = chain.type_of(last);
    if (!takes(function, type) || random.between(0, 9) == 0) {
      last = chain.convert(last, draw_type());
      continue;
    }
    std::vector<int> arguments{last};
    while (std::ssize(arguments) < arity_of(function)) arguments.push_back(drawn.add_argument(random, type));
    std::swap(arguments[0], arguments[random.between(0, std::ssize(arguments) - 1)]);
    last = chain.apply(function, arguments);
  }
  return drawn;
}

/// These seldom give NaN, which would hide what came before.
inline const std::vector<Function> tame_functions{
    Function::add, Function::subtract, Function::multiply, Function::negative,   Function::maximum,
    Function::abs, Function::where,    Function::arctan,   Function::bitwise_xor};

inline const std::vector<Function> all_functions = [] {
  std::vector<Function> all(function_count);
  for (int number = 0; number < function_count; ++number) all[number] = Function{number};
  return all;
}();

}  // namespace crunch::test
