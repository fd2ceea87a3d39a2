// A chain against one launch for each of its steps. The other tests check those against independent code.

#include "crunch/arrays/chain.hpp"

#include <doctest/doctest.h>

#include "crunch/arrays/reduce.hpp"
#include "drawn_chain.hpp"

namespace crunch::test {
namespace {

TEST_CASE("a chain has the bits of its steps") {
  Random random(1);
  for (int trial = 0; trial < 150; ++trial) {
    const Shape shape = random_shape(random, trial % 30 == 0 ? 20'000 : 300);
    const Drawn drawn =
        draw_chain(random, shape, random.between(1, 20), trial % 2 == 0 ? tame_functions : all_functions);
    INFO(trial, ": ", drawn.chain.describe(), " on ", to_string(shape));
    REQUIRE(drawn.chain.fits());
    const Placement to = random_placement(random, shape, false);
    for (const Machine& machine : machines()) {
      const HeldArray result = HeldArray::zeros(drawn.chain.result_type(), to.size);
      apply_chain(default_space(), drawn.chain, drawn.operands, result.view(to), machine);
      CHECK(same_bits(result.bytes(to), drawn.step_by_step(machine).bytes()));
    }
  }
}

/// Reduces the chain in steps, and its stored result at once.
void check_chained_reduction(Random& random, const Drawn& drawn, int axis, ReduceTo to) {
  const Shape& shape = drawn.shape;
  const Index outer = element_count({shape.begin(), shape.begin() + axis});
  const Index inner = element_count({shape.begin() + axis + 1, shape.end()});
  const ReduceOptions options{to, drawn.chain.result_type(), shape[axis], inner};
  INFO(drawn.chain.describe(), " of ", options.type.name(), to_string(shape), " along ", axis, " to ",
       static_cast<int>(to));
  const Index block = plan_reduce(options).block();
  for (const Machine& machine : machines()) {
    const HeldArray terms = HeldArray::zeros(options.type, element_count(shape));
    apply_chain(default_space(), drawn.chain, drawn.operands, terms.view({shape}), machine);
    const HeldArray expected = HeldArray::zeros(options.result_type(), outer * inner);
    const HeldArray actual = HeldArray::zeros(options.result_type(), outer * inner);
    Reduce reduce(options, machine);
    reduce.reserve(default_space(), outer * inner, shape[axis]);
    reduce(default_space(), {terms.data(), outer, shape[axis], inner}, expected.data());
    const Index terms_per_step = block * random.between(1, ceil_div(shape[axis], block));
    for (ChainedStep step{drawn.operands, axis}; step.first < shape[axis]; step.first += terms_per_step) {
      for (std::size_t k = 0; k < step.operands.size(); ++k) {
        const AnyArray& whole = drawn.operands[k];
        step.operands[k].data =
            static_cast<std::byte*>(whole.data) + step.first * whole.strides[axis] * whole.type.bytes();
        step.operands[k].shape[axis] = std::min(terms_per_step, shape[axis] - step.first);
      }
      reduce(default_space(), drawn.chain, step, actual.data());
    }
    CHECK(same_bits(actual.bytes(), expected.bytes()));
  }
}

TEST_CASE("a reduction of a chain has the bits of that of its result") {
  Random random(2);
  const std::vector<Shape> chosen{{900, 3, 1},  {40, 50, 1},  {3, 2049, 1},  {1, 4100, 3}, {30, 33, 3},
                                  {1, 300, 63}, {2, 5, 1101}, {1, 131, 201}, {1, 70, 256}};
  for (int trial = 0; trial < 120; ++trial) {
    const bool is_chosen = trial % 2 == 0;
    const Shape shape = is_chosen ? chosen[trial / 2 % chosen.size()] : random_shape(random, 3000);
    if (shape.empty()) continue;
    const Drawn drawn = draw_chain(random, shape, random.between(0, 3), tame_functions);
    ReduceTo to = random.coin() ? ReduceTo::sum : static_cast<ReduceTo>(random.between(1, 5));
    if (drawn.chain.result_type().is_complex && to != ReduceTo::prod) to = ReduceTo::sum;
    check_chained_reduction(random, drawn,
                            is_chosen ? 1 : static_cast<int>(random.between(0, std::ssize(shape) - 1)), to);
  }
}

TEST_CASE("a reduction of more elements than one launch takes is cut between items or blocks" *
          doctest::test_suite("sweep")) {
  Chain chain;
  chain.operand({});
  const HeldArray rows({}, {{1, 0}, {2, 0}, {3, 0}});
  for (const Shape& shape : {Shape{3, (1 << 28) - (1 << 20)}, Shape{1, (1 << 29) + (1 << 20)}}) {
    const HeldArray sums = HeldArray::zeros({}, shape[0]);
    Reduce reduce({.length = shape[1]});
    reduce.reserve(default_space(), shape[0], shape[1]);
    reduce(default_space(), chain, {{rows.view({shape, {1, 0}})}, 1}, sums.data());
    for (Index row = 0; row < shape[0]; ++row)
      CHECK(sums.values()[row].re == static_cast<double>((row + 1) * shape[1]));
  }
}

TEST_CASE("a chain that holds many values at once fits up to a bound") {
  Random random(3);
  const auto holding = [&](int count) {
    Drawn drawn{{2, 300, 5}};
    const int x = drawn.add_operand(random, all_types[1]);
    std::vector<int> held;
    for (int i = 0; i < count; ++i)
      held.push_back(drawn.chain.apply(Function::add, {x, drawn.chain.constant(i, all_types[1])}));
    for (int i = 0, sum = x; i < count; i += 2)
      sum = drawn.chain.apply(Function::where, {sum, held[i], held[i + 1]});
    return drawn;
  };
  const Drawn drawn = holding(14);
  REQUIRE(drawn.chain.fits());
  check_chained_reduction(random, drawn, 1, ReduceTo::sum);
  CHECK_FALSE(holding(20).chain.fits());
}

TEST_CASE("an appended chain reads the values that it is given") {
  Chain halve;
  halve.apply(Function::multiply, {halve.operand({}), halve.constant(0.5, {})});
  Chain chain;
  chain.append(halve, {chain.append(halve, {chain.convert(chain.operand(exact_types[3]), {})})});
  CHECK(chain.describe() == "to f32, multiply, multiply");
  const HeldArray result = HeldArray::zeros({}, 1);
  const HeldArray counts = HeldArray::of_bytes(exact_types[3], bytes_of(exact_types[3], {-10}));
  apply_chain(default_space(), chain, {counts.view({})}, result.view({}));
  CHECK(result.values()[0].re == -2.5);
}

TEST_CASE("a chain refuses arguments of other types") {
  Chain chain;
  const int single = chain.operand({});
  const int whole = chain.operand(exact_types[5]);
  CHECK_THROWS_AS(chain.apply(Function::add, {single, whole}), std::invalid_argument);
  CHECK_THROWS_AS(chain.apply(Function::sin, {whole}), std::invalid_argument);
  CHECK_THROWS_AS(chain.apply(Function::add, {single}), std::invalid_argument);
  const HeldArray array = HeldArray::zeros({}, 1);
  chain.apply(Function::where, {whole, single, single});
  CHECK_THROWS_AS(apply_chain(default_space(), chain, {array.view({}), array.view({})}, array.view({})),
                  std::invalid_argument);
}

}  // namespace
}  // namespace crunch::test
