// Compiled chains against the interpreter, which the other tests check. Only a GPU has both.

#include <doctest/doctest.h>

#include <thread>

#include "crunch/arrays/reduce.hpp"
#include "crunch/team/compilation.hpp"
#include "drawn_chain.hpp"

namespace crunch::test {
namespace {

/// Calls `fill(result)` with the interpreter and with a compiled kernel.
template <class Fill>
void check_both_ways(Type type, Index count, const Fill& fill) {
  const auto result_with = [&](Compilation when) {
    const HeldArray result = HeldArray::zeros(type, count);
    const Compilation before = set_compilation(when);
    fill(result);
    set_compilation(before);
    return result.bytes();
  };
  CHECK(same_bits(result_with(Compilation::at_once), result_with(Compilation::never)));
}

void check_stored(const Drawn& drawn, const Placement& to) {
  INFO(drawn.chain.describe(), " of ", drawn.chain.type_of(0).name(), to_string(drawn.shape));
  check_both_ways(drawn.chain.result_type(), to.size, [&](const HeldArray& result) {
    apply_chain(default_space(), drawn.chain, drawn.operands, result.view(to));
  });
}

void check_reduced(Random& random, const Drawn& drawn, Index number) {
  const Shape& shape = drawn.shape;
  const auto axis = shape.begin() + number;
  ReduceOptions options{random.coin() ? ReduceTo::sum : static_cast<ReduceTo>(random.between(1, 5)),
                        drawn.chain.result_type(), *axis, element_count({axis + 1, shape.end()})};
  if (options.type.is_complex && options.to != ReduceTo::prod) options.to = ReduceTo::sum;
  INFO(drawn.chain.describe(), " of ", options.type.name(), to_string(shape), " along ", number, " to ",
       static_cast<int>(options.to));
  const Index items = element_count(shape) / *axis;
  Reduce reduce(options);
  reduce.reserve(default_space(), items, *axis);
  check_both_ways(options.result_type(), items, [&](const HeldArray& result) {
    reduce(default_space(), drawn.chain, {drawn.operands, static_cast<int>(number)}, result.data());
  });
}

/// Its parts are ordinary numbers, any bits, the ends of the range, and NaNs with any sign and payload.
int add_wild_operand(Random& random, Drawn& drawn, Type type) {
  const Index part_bits = 8 * type.real().bytes();
  const Index fraction_bits = type.is_double ? 52 : 23;
  const Whole infinity = (Whole{1} << (part_bits - 1)) - (Whole{1} << fraction_bits);
  const Whole one = infinity >> (fraction_bits + 1) << fraction_bits;
  std::vector<Whole> parts(element_count(drawn.shape) * type.parts());
  for (Whole& part : parts) {
    const Whole fraction = random.between(1, (Index{1} << fraction_bits) - 1);
    const auto times = [&](Index least, Index most) {
      return random.between(least, most) * (Whole{1} << fraction_bits);
    };
    const std::array<Whole, 8> kinds{0,
                                     fraction,
                                     infinity,
                                     infinity + fraction,
                                     one,
                                     one + times(-100, 100) + fraction,
                                     one + times(-3, 7) + fraction,
                                     one + times(-3, 3)};
    part = kinds[random.between(0, 7)] + (Whole{random.between(0, 1)} << (part_bits - 1));
  }
  drawn.operands.push_back(
      drawn.arrays.emplace_back(HeldArray::of_bytes(type, bytes_of(type.real(), parts))).view({drawn.shape}));
  return drawn.chain.operand(type);
}

TEST_CASE("each compiled function has the interpreter's bits, even in a NaN" * doctest::skip(!on_gpu) *
          doctest::test_suite("sweep")) {
  Random random(1);
  for (const Type type : all_types) {
    for (const Function function : all_functions) {
      if (!takes(function, type)) continue;
      Drawn drawn{{20'001}};
      std::vector<int> arguments(arity_of(function));
      for (int& argument : arguments) argument = add_wild_operand(random, drawn, type);
      drawn.chain.apply(function, arguments);
      check_stored(drawn, {drawn.shape});
    }
  }
}

TEST_CASE("short compiled chains hand a NaN on as the interpreter does" * doctest::skip(!on_gpu) *
          doctest::test_suite("sweep")) {
  using enum Function;
  const std::vector<Function> functions{negative, abs,      conj,    add, subtract,
                                        multiply, copysign, maximum, sqrt};
  Random random(2);
  for (int trial = 0; trial < 100; ++trial) {
    const Type type = all_types[trial % 4];
    Drawn drawn{{5000}};
    add_wild_operand(random, drawn, type);
    int last = add_wild_operand(random, drawn, type);
    while (drawn.chain.count(Chain::Kind::function) < 3) {
      const Function function = functions[random.between(0, std::ssize(functions) - 1)];
      if (!takes(function, type)) continue;
      std::vector<int> arguments{drawn.chain.convert(last, type)};
      if (arity_of(function) == 2)
        arguments.insert(arguments.begin() + random.between(0, 1), static_cast<int>(random.between(0, 1)));
      last = drawn.chain.apply(function, arguments);
      if (random.between(0, 5) == 0) last = drawn.chain.convert(last, {!type.is_double, type.is_complex});
    }
    check_stored(drawn, {drawn.shape});
  }
}

TEST_CASE("a compiled number keeps its sign when it is given its own" * doctest::skip(!on_gpu)) {
  Random random(6);
  for (const Type type : {all_types[0], all_types[1]}) {
    Drawn drawn{{5000}};
    const int x = add_wild_operand(random, drawn, type);
    drawn.chain.apply(Function::negative, {drawn.chain.apply(Function::copysign, {x, x})});
    check_stored(drawn, {drawn.shape});
  }
}

TEST_CASE("a compiled chain has the interpreter's bits, in any types and layouts" * doctest::skip(!on_gpu)) {
  Random random(3);
  for (int trial = 0; trial < 120; ++trial) {
    const Shape shape = random_shape(random, trial % 4 == 0 ? 300 : 20'000);
    const Drawn drawn =
        draw_chain(random, shape, random.between(0, 12), trial % 2 == 0 ? tame_functions : all_functions);
    check_stored(drawn, random_placement(random, shape, false));
  }
}

TEST_CASE("a chain keeps its bits while it is compiled in the background" * doctest::skip(!on_gpu) *
          doctest::test_suite("sweep")) {
  Random random(7);
  const Drawn drawn = draw_chain(random, {1000, 1001}, 12, tame_functions);
  const Bytes expected = drawn.step_by_step(this_machine()).bytes();
  for (int round = 0; round < 50; ++round) {
    const HeldArray result = HeldArray::zeros(drawn.chain.result_type(), element_count(drawn.shape));
    apply_chain(default_space(), drawn.chain, drawn.operands, result.view({drawn.shape}));
    CHECK(same_bits(result.bytes(), expected));
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

TEST_CASE("a compiled reduction has the interpreter's bits" * doctest::skip(!on_gpu)) {
  Random random(4);
  const std::vector<Shape> chosen{{900, 3, 1}, {40, 50, 1},  {3, 2049, 1}, {1, 4100, 3},
                                  {30, 33, 3}, {1, 300, 63}, {2, 5, 1101}, {1, 131, 201}};
  for (int trial = 0; trial < 90; ++trial) {
    const bool is_chosen = trial % 2 == 0;
    const Shape shape = is_chosen ? chosen[trial / 2 % chosen.size()] : random_shape(random, 30'000);
    if (shape.empty()) continue;
    const Index axis = is_chosen ? 1 : random.between(0, std::ssize(shape) - 1);
    check_reduced(random, draw_chain(random, shape, random.between(0, 3), tame_functions), axis);
  }
}

TEST_CASE("so has a compiled reduction that is large enough for lanes to take several columns" *
          doctest::skip(!on_gpu) * doctest::test_suite("sweep")) {
  Random random(5);
  for (const Shape& shape : {Shape{2, 3, 600'000}, {150'000, 8, 2}, {40'000, 130, 2}, {9000, 130, 64}}) {
    for (const Type type : {all_types[0], all_types[1], all_types[2], exact_types[2], exact_types[4]}) {
      // Overlapping items keep the operand small.
      const Placement placement{shape, {4, shape[2], 1}, 0, 4 * shape[0] + shape[1] * shape[2]};
      Drawn drawn{shape};
      drawn.operands.push_back(
          drawn.arrays.emplace_back(HeldArray::random(random, type, placement.size)).view(placement));
      drawn.chain.apply(Function::square, {drawn.chain.operand(type)});
      check_reduced(random, drawn, 1);
    }
  }
}

}  // namespace
}  // namespace crunch::test
