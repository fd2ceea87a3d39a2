#include "crunch/arrays/chain.hpp"

#include <algorithm>
#include <stdexcept>

#include "crunch/arrays/detail/program.hpp"

namespace crunch {

int Chain::add(Step step) {
  steps_.push_back(std::move(step));
  return static_cast<int>(steps_.size()) - 1;
}

int Chain::operand(Type type) {
  return add({.kind = Kind::operand, .type = type, .arguments = {count(Kind::operand)}});
}

int Chain::constant(const Literal& value, Type type) {
  return add({.kind = Kind::constant, .type = type, .constant = value});
}

int Chain::convert(int value, Type to) {
  return type_of(value) == to ? value : add({.kind = Kind::conversion, .type = to, .arguments = {value}});
}

int Chain::apply(Function function, const std::vector<int>& arguments) {
  const auto is_wide_integer = [](Type type) { return type.is_integer() && type.bytes() == 8; };
  const auto agree = [&](Type a, Type b) {
    return a == b || (is_comparison(function) && is_wide_integer(a) && is_wide_integer(b));
  };
  if (std::ssize(arguments) != arity_of(function) || !takes(function, type_of(arguments.back())) ||
      !agree(type_of(arguments[function == Function::where ? 1 : 0]), type_of(arguments.back()))) {
    throw std::invalid_argument(std::string(name_of(function)) + " takes other operands");
  }
  return add({Kind::function, value_type(function, type_of(arguments.back())), function, arguments});
}

int Chain::append(const Chain& other, const std::vector<int>& operands) {
  std::vector<int> numbers;
  for (Step step : other.steps_) {
    if (step.kind == Kind::operand) {
      numbers.push_back(operands.at(step.arguments[0]));
      if (type_of(numbers.back()) != step.type) throw std::invalid_argument("a chain takes other operands");
    } else {
      for (int& argument : step.arguments) argument = numbers[argument];
      numbers.push_back(add(std::move(step)));
    }
  }
  const int result = numbers.at(other.steps_.size() - 1);
  // A chain that only hands an operand on must end with it too.
  return result + 1 == std::ssize(steps_)
             ? result
             : add({.kind = Kind::conversion, .type = type_of(result), .arguments = {result}});
}

int Chain::count(Kind kind) const { return static_cast<int>(std::ranges::count(steps_, kind, &Step::kind)); }

bool Chain::is_within_bounds() const {
  return !steps_.empty() && count(Kind::operand) <= max_operands && count(Kind::constant) <= max_constants &&
         count(Kind::conversion) + count(Kind::function) <= max_length;
}

bool Chain::fits() const {
  // A reduction may convert the result, which takes an instruction or a constant.
  return is_within_bounds() && detail::arrays::lower(*this, true).has_room_for(1);
}

std::string Chain::describe() const {
  std::string text;
  for (const Step& step : steps_) {
    if (step.kind != Kind::conversion && step.kind != Kind::function) continue;
    if (!text.empty()) text += ", ";
    text += step.kind == Kind::function ? std::string(name_of(step.function))
                                        : "to " + std::string(step.type.name());
  }
  return text;
}

}  // namespace crunch
