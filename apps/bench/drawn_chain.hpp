#pragma once

#include <random>

#include "crunch/arrays/chain.hpp"
#include "crunch/core/shape.hpp"

namespace crunch::bench {

/// A chain such as programs have, on an array of three axes. Each step takes the value before it, and perhaps
/// a constant, an earlier value or another operand, which is mostly broadcast. Values stay finite, since NaN
/// takes other paths through a function.
class DrawnChain {
 public:
  DrawnChain(Type type, const Shape& shape, int length, std::uint64_t seed)
      : type_(type), shapes_{shape}, random_(seed) {
    values_.push_back({chain_.operand(type), 1.5});
    while (chain_.count(Chain::Kind::function) < length)
      values_.push_back(draw(values_.back(), length - chain_.count(Chain::Kind::function)));
  }

  [[nodiscard]] const Chain& chain() const { return chain_; }
  /// Of the operands, whose parts lie between -1 and 1.
  [[nodiscard]] const std::vector<Shape>& shapes() const { return shapes_; }

  /// Such as "operand (8, 1, 64); constant 0.5; multiply 0 1", for scripts/bench_chains.py.
  [[nodiscard]] std::string text() const {
    std::string text;
    for (const Chain::Step& step : chain_.steps()) {
      if (!text.empty()) text += "; ";
      if (step.kind == Chain::Kind::operand) {
        text += "operand " + to_string(shapes_[step.arguments[0]]);
      } else if (step.kind == Chain::Kind::constant) {
        text += "constant " + std::to_string(std::get<c128>(step.constant.value).re);
      } else {
        text += step.kind == Chain::Kind::function ? name_of(step.function) : "convert";
        for (const int argument : step.arguments) text += " " + std::to_string(argument);
      }
    }
    return text;
  }

 private:
  struct Value {
    int number;
    /// About its greatest magnitude.
    double size;
  };

  int below(int count) { return static_cast<int>(random_() % count); }

  Value other() {
    const int kind = below(3);
    if (kind == 0) return {chain_.constant(0.25 * (1 + below(8)), type_), 2};
    if (kind == 1 || shapes_.size() == 5) return values_[below(static_cast<int>(values_.size()))];
    const Shape& full = shapes_[0];
    const std::array<Shape, 4> shapes{full, {1, 1, full[2]}, {1, full[1], full[2]}, {full[0], full[1], 1}};
    shapes_.push_back(shapes[below(4)]);
    return {chain_.operand(type_), 1.5};
  }

  /// Adds at most `room` functions. Half of all draws are sums and products.
  Value draw(Value a, int room) {
    using enum Function;
    const auto of = [&](Function function, int argument) { return chain_.apply(function, {argument}); };
    const auto with_other = [&](Function function) {
      Value b = other();
      if (b.number == a.number && function == subtract) function = add;
      if (below(2) == 0) std::swap(a, b);
      return Value{chain_.apply(function, {a.number, b.number}),
                   function == multiply ? a.size * b.size : a.size + b.size};
    };
    const auto above_zero = [&](int value) {
      return chain_.apply(add, {of(abs, value), chain_.constant(0.5, type_.real())});
    };
    if (a.size < 1e6 && below(2) == 0)
      return with_other(std::array{add, subtract, multiply, multiply}[below(4)]);
    const int kind = below(8);
    if (kind == 0 && a.size < 1e6) return {of(square, a.number), a.size * a.size};
    if (kind == 1 && a.size < 10) return {of(exp, a.number), std::exp(a.size)};
    if (kind == 2 && room >= 3) {
      const Value b = other();
      const bool is_constant = chain_.steps()[b.number].kind == Chain::Kind::constant;
      return {chain_.apply(divide,
                           {a.number, is_constant ? b.number : chain_.convert(above_zero(b.number), type_)}),
              4 * a.size};
    }
    if (type_.is_complex) {
      if (kind == 3) return {of(sqrt, a.number), std::sqrt(a.size)};
      if (kind == 4)
        return {chain_.convert(of(below(2) == 0 ? abs : angle, a.number), type_), std::max(a.size, 3.2)};
      return {of(kind % 2 == 0 ? negative : conj, a.number), a.size};
    }
    if (kind == 3 && room >= 2) return {of(sqrt, of(abs, a.number)), std::sqrt(a.size)};
    if (kind == 4 && room >= 3) return {of(log, above_zero(a.number)), std::log(a.size + 2)};
    if (kind == 5 && a.size < 1e3) return {of(std::array{sin, cos, tanh}[below(3)], a.number), 1};
    if (kind == 6 && room >= 2) {
      const Value b = other();
      const int is_less = chain_.apply(less, {a.number, chain_.constant(0.25, type_)});
      return {chain_.apply(where, {is_less, b.number, a.number}), std::max(a.size, b.size)};
    }
    return with_other(below(2) == 0 ? maximum : minimum);
  }

  Type type_;
  std::vector<Shape> shapes_;
  std::mt19937_64 random_;
  Chain chain_;
  std::vector<Value> values_;
};

}  // namespace crunch::bench
