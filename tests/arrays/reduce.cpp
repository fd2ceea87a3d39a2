#include "crunch/arrays/reduce.hpp"

#include <doctest/doctest.h>

#include <complex>

#include "engine/references/elementwise.hpp"
#include "held_array.hpp"

namespace crunch::test {
namespace {

using reference::Values;

/// Reduces the `part` of an array `(outer, length, inner)`, in steps. Each step has a launcher of its own,
/// which knows of the one before only through the carry.
Values reduced(const ReduceOptions& options, const reference::ItemArray& array, Region part, Index step,
               const Machine& machine) {
  const ExecutionSpace& space = default_space();
  const Index items = part.count[0] * part.count[2];
  const HeldArray out(options.result_type(), Values(items, {7, 7}));
  std::vector<std::byte> carry;
  for (Index first = 0; first == 0 || first < options.length; first += step) {
    part.start[1] = first;
    part.count[1] = std::min(step, options.length - first);
    const HeldArray in(options.type, array.values(part));
    Reduce reduce(options, machine);
    reduce.reserve(space, items, part.count[1]);
    const std::span<std::byte> held = reduce.carry(items);
    if (!carry.empty()) upload_bytes(space, held.data(), carry.data(), std::ssize(held));
    reduce(space, {in.data(), part.count[0], part.count[1], part.count[2], first}, out.data());
    wait_for(space);
    if (!held.empty()) carry = download(space, held.data(), std::ssize(held));
  }
  return out.values();
}

void check_reduce(Random& random, ReduceTo to, Type type, const Shape& shape, Values values) {
  INFO(static_cast<int>(to), " ", type.name(), to_string(shape));
  for (c128& value : values) value = reference::rounded_to(type, value);
  const reference::ItemArray array = graph::array_of(shape, values);
  const ReduceOptions options{to, type, shape[1], shape[2]};
  const Index at_once = std::max<Index>(shape[1], 1);
  const Values results = reduced(options, array, whole(shape), at_once, this_machine());

  Index wrong = 0;
  for (Index item = 0; item < std::ssize(results); ++item) {
    const Region line{{item / shape[2], 0, item % shape[2]}, {1, shape[1], 1}};
    const reference::Deviation deviation = reference::check_reduction(
        options, graph::array_of(line.count, array.values(line)), 1, results[item]);
    wrong += deviation.values == 1 && deviation.error() <= deviation.tolerance ? 0 : 1;
  }
  CHECK(wrong == 0);

  const Index block = plan_reduce(options).block();
  for (const Machine& machine : machines()) {
    CHECK(same_bits(reduced(options, array, whole(shape), at_once, machine), results));
    Region part = whole(shape);
    for (const int axis : {0, 2}) {
      part.start[axis] = random.between(0, shape[axis] - 1);
      part.count[axis] = random.between(1, shape[axis] - part.start[axis]);
    }
    const Index step = block * random.between(1, ceil_div(at_once, 2 * block));
    const Values cut = reduced(options, array, part, step, machine);
    part.start[1] = 0;
    part.count[1] = 1;
    CHECK(same_bits(cut, graph::array_of({shape[0], 1, shape[2]}, results).values(part)));
  }
}

/// Every number of strands, short and ragged blocks, rows wider than a team, and a second level of blocks.
const std::vector<Shape> reduced_shapes{{1, 1, 1},    {1500, 3, 1}, {300, 9, 1},  {150, 17, 1}, {40, 50, 1},
                                        {9, 300, 1},  {3, 5000, 1}, {2, 4100, 3}, {30, 33, 3},  {2, 700, 37},
                                        {2, 5, 2100}, {2, 131, 70}, {1, 4200, 64}};

TEST_CASE("sums are right, with the same bits on every machine and however they are cut") {
  Random random(1);
  for (const Shape& shape : reduced_shapes) {
    const bool is_large = element_count(shape) > 100'000;
    for (const Type type : all_types) {
      if (is_large && type != Type{}) continue;
      check_reduce(random, ReduceTo::sum, type, shape, random.values<c128>(element_count(shape)));
    }
  }
}

TEST_CASE("the first of equal extremes wins, and the first NaN beats them") {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const std::array rare{std::nan(""), infinity, -infinity};
  Random random(2);
  for (const Shape& shape : reduced_shapes) {
    for (const ReduceTo to : {ReduceTo::min, ReduceTo::max, ReduceTo::argmin, ReduceTo::argmax}) {
      if (element_count(shape) > 100'000 && to != ReduceTo::argmax) continue;
      Values values(element_count(shape));
      for (c128& value : values) {
        const Index draw = random.between(0, 3 * shape[1]);
        value.re = draw < 3 ? rare[draw] : static_cast<double>(random.between(-shape[1] / 8, shape[1] / 8));
      }
      check_reduce(random, to, {.is_double = random.coin()}, shape, values);
    }
  }
  for (const double all : rare) {
    for (const ReduceTo to : {ReduceTo::min, ReduceTo::argmin, ReduceTo::argmax}) {
      check_reduce(random, to, {}, {2, 2050, 1}, Values(4100, {all, 0}));
    }
  }
}

TEST_CASE("a product is taken in order and in double precision, however it is cut") {
  Random random(4);
  for (const Shape& shape : {Shape{40, 6, 1}, {2, 1000, 1}, {2, 130, 70}, {3, 0, 2}}) {
    for (const Type type : all_types) {
      INFO(type.name(), to_string(shape));
      // Every other factor is huge, so any other order overflows.
      Values values = random.values<c128>(element_count(shape));
      std::vector<std::complex<long double>> expected(shape[0] * shape[2], 1);
      for (Index i = 0; i < std::ssize(values); ++i) {
        const double scale = i / shape[2] % 2 == 0 ? 0x1p100 : 0x1p-100;
        values[i] = reference::rounded_to(type, (c128{1, 0} + values[i] * 0.1) * scale);
        expected[i / (shape[1] * shape[2]) * shape[2] + i % shape[2]] *=
            std::complex<long double>(values[i].re, values[i].im);
      }
      const reference::ItemArray array = graph::array_of(shape, values);
      const ReduceOptions options{ReduceTo::prod, type, shape[1], shape[2]};
      const Values results = reduced(options, array, whole(shape), 1024, this_machine());
      long double errors = 0;
      for (std::size_t i = 0; i < expected.size(); ++i) {
        errors += std::abs(std::complex<long double>(results[i].re, results[i].im) / expected[i] - 1.0L);
      }
      CHECK(errors / expected.size() < (type.is_double ? 1e-14 : 1e-7));
      for (const Machine& machine : machines())
        CHECK(same_bits(reduced(options, array, whole(shape), 128, machine), results));
    }
  }
}

TEST_CASE("a sum of nothing is zero") {
  Random random(3);
  for (const Type type : all_types) check_reduce(random, ReduceTo::sum, type, {3, 0, 5}, {});
}

TEST_CASE("a long sum of single precision loses no small terms") {
  Values values(1 << 18, {1, 0});
  values[0].re = 0x1p30;
  const Shape shape{1, std::ssize(values), 1};
  const Values sum =
      reduced({.length = shape[1]}, graph::array_of(shape, values), whole(shape), shape[1], this_machine());
  CHECK(std::abs(sum[0].re - (0x1p30 + 0x1p18)) <= 2048);
}

TEST_CASE("blocks are short where rows are wide, and a short axis needs no work space") {
  CHECK(plan_reduce({.length = 1000, .inner = 1'000'000}).block() == 64);
  CHECK(plan_reduce({.length = 1'000'000'000}).block() == max_block_terms);
  for (const ReduceTo to : {ReduceTo::sum, ReduceTo::argmax}) {
    CHECK(Reduce({.to = to, .length = 16, .inner = 102'400}).bytes(1'000'000, 16) == 0);
    CHECK(Reduce({.to = to, .length = 2000}).bytes(1'000'000, 2000) == 0);
  }
}

}  // namespace
}  // namespace crunch::test
