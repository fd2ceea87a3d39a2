// Booleans and integers, against plain arithmetic in 128 bits.

#include <doctest/doctest.h>

#include "crunch/arrays/copy.hpp"
#include "crunch/arrays/elementwise.hpp"
#include "crunch/arrays/reduce.hpp"
#include "held_array.hpp"

namespace crunch::test {
namespace {

using Wholes = std::vector<Whole>;

constexpr Type signed_64{.exact = Exact::i64};
constexpr Type unsigned_64{.exact = Exact::u64};

/// Modulo 2^64.
Whole product_of(Whole a, Whole b) { return static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b); }

Whole power_of(Whole a, Whole b) {
  if (b < 0) return a == 1 || a == -1 ? power_of(a, -b) : 0;
  if (b == 0) return 1;
  const Whole root = power_of(a, b / 2);
  return product_of(product_of(root, root), b % 2 == 1 ? a : 1);
}

Whole floor_of_quotient(Whole a, Whole b) { return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0); }

/// Before it wraps.
Whole whole_function(Function function, Type type, Whole a, Whole b, Whole c) {
  using enum Function;
  const bool shifts_out = b < 0 || b >= 8 * type.bytes();
  const int count = shifts_out ? 100 : static_cast<int>(b);
  const std::vector<std::pair<std::vector<Function>, Whole>> values{
      {{conj, real, floor, ceil, rint, trunc}, a},
      {{imag, isnan, isinf}, 0},
      {{isfinite}, 1},
      {{negative}, -a},
      {{abs}, a < 0 ? -a : a},
      {{abs_squared, square}, product_of(a, a)},
      {{sign}, std::clamp<Whole>(a, -1, 1)},
      {{invert}, type.is_boolean() ? 1 - a : ~a},
      {{add}, a + b},
      {{subtract}, a - b},
      {{multiply}, product_of(a, b)},
      {{power}, function == power ? power_of(a, b) : 0},
      {{floor_divide}, b == 0 ? 0 : floor_of_quotient(a, b)},
      {{remainder}, b == 0 ? 0 : a - floor_of_quotient(a, b) * b},
      {{fmod}, b == 0 ? 0 : a % b},
      {{minimum, fmin}, std::min(a, b)},
      {{maximum, fmax}, std::max(a, b)},
      {{equal}, a == b},
      {{not_equal}, a != b},
      {{less}, a < b},
      {{less_equal}, a <= b},
      {{bitwise_and}, a & b},
      {{bitwise_or}, a | b},
      {{bitwise_xor}, a ^ b},
      {{left_shift}, shifts_out ? 0 : product_of(a, Whole{1} << count)},
      {{right_shift}, a >> count},
      {{where}, a != 0 ? b : c}};
  for (const auto& [functions, value] : values) {
    if (std::ranges::count(functions, function) > 0) return value;
  }
  throw std::logic_error("the test lacks a function");
}

/// Checks a chain of one function, on operands of these types.
void check_whole_function(Random& random, Function function, const std::vector<Type>& types) {
  INFO(name_of(function), " of ", types[0].name());
  const Placement vector{{301}};
  Chain chain;
  std::vector<int> arguments;
  std::vector<HeldArray> arrays;
  std::vector<AnyArray> operands;
  std::vector<Wholes> values;
  for (const Type type : types) {
    arguments.push_back(chain.operand(type));
    operands.push_back(arrays.emplace_back(HeldArray::random(random, type, vector.size)).view(vector));
    values.push_back(arrays.back().wholes());
  }
  const Type type = chain.type_of(chain.apply(function, arguments));
  Wholes expected;
  for (Index i = 0; i < vector.size; ++i) {
    expected.push_back(wrapped(type, whole_function(function, types[0], values[0][i],
                                                    values[values.size() / 2][i], values.back()[i])));
  }
  for (const Machine& machine : machines()) {
    const HeldArray result = HeldArray::random(random, type, vector.size);
    apply_chain(default_space(), chain, operands, result.view(vector), machine);
    CHECK(same_bits(result.wholes(), expected));
  }
}

TEST_CASE("functions of booleans and integers are exact, and wrap in their own width") {
  Random random(1);
  for (int number = 0; number < function_count; ++number) {
    const Function function{number};
    for (const Type type : exact_types) {
      if (takes(function, type))
        check_whole_function(random, function, std::vector(arity_of(function), type));
    }
    if (!is_comparison(function)) continue;
    check_whole_function(random, function, {signed_64, unsigned_64});
    check_whole_function(random, function, {unsigned_64, signed_64});
  }
}

/// Converts the elements as an array, and the first of them also as this constant.
void check_conversion_of(const HeldArray& from, const Literal& first, Type to, const HeldArray& expected,
                         Index count) {
  for (const Machine& machine : machines()) {
    const HeldArray result = HeldArray::zeros(to, count);
    convert_array(default_space(), from.view({{count}}), result.view({{count}}), machine);
    CHECK(same_bits(result.bytes(), expected.bytes()));
    fill_array(default_space(), first, result.view({{count}}), machine);
    CHECK(same_bits(result.bytes(), expected.bytes({{count}, {0}})));
  }
}

TEST_CASE("exact types convert to every type, with one rounding at most") {
  Random random(2);
  for (const Type from : exact_types) {
    const HeldArray array = HeldArray::random(random, from, 203);
    const Wholes values = array.wholes();
    const Literal first = values[0] < 0 ? Literal(static_cast<std::int64_t>(values[0]))
                                        : Literal(static_cast<std::uint64_t>(values[0]));
    for (const Type to : exact_types) {
      INFO(from.name(), " to ", to.name());
      Wholes expected;
      for (const Whole value : values) expected.push_back(wrapped(to, value));
      check_conversion_of(array, first, to, HeldArray::of_bytes(to, bytes_of(to, expected)), 203);
    }
    for (const Type to : all_types) {
      INFO(from.name(), " to ", to.name());
      std::vector<c128> expected;
      for (const Whole value : values)
        expected.push_back({to.is_double ? static_cast<double>(value) : static_cast<float>(value), 0});
      check_conversion_of(array, first, to, HeldArray(to, expected), 203);
    }
  }
}

TEST_CASE("floating values convert to their whole parts, and beyond the range as in NumPy on x86") {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  constexpr Whole top = Whole{1} << 63;
  const auto check = [](Exact exact, double value, Whole expected) {
    const Type to{.exact = exact};
    INFO(value, " to ", to.name());
    for (const Type from : all_types) {
      check_conversion_of(HeldArray(from, std::vector<c128>(5, {value, 0})), value, to,
                          HeldArray::of_bytes(to, bytes_of(to, Wholes(5, expected))), 5);
    }
  };
  for (const Type type : exact_types) {
    for (const double value : {0.0, -0.75, 2.75, -3.5, 127.5, 300.0, -40000.0}) {
      check(type.exact, value, type.is_boolean() ? value != 0 : wrapped(type, static_cast<Whole>(value)));
    }
  }
  check(Exact::boolean, nan, 1);
  check(Exact::u32, 0x1.8p31, 3LL << 30);
  check(Exact::u64, 0x1.8p63, top + top / 2);
  check(Exact::i64, -0x1.8p62, -top / 4 * 3);
  for (const double value : {nan, 1e30, -1e30}) {
    check(Exact::i64, value, -top);
    check(Exact::i32, value, -(1LL << 31));
    check(Exact::u8, value, 0);
  }
}

TEST_CASE("a ramp of i64 is exact beyond 2^53") {
  const HeldArray ramp = HeldArray::zeros(signed_64, 2);
  fill_ramp(default_space(), (Index{1} << 62) + 1, ramp.view({{2}}));
  CHECK(same_bits(ramp.wholes(), {(Whole{1} << 62) + 1, (Whole{1} << 62) + 2}));
}

Whole reduction_of(ReduceTo to, const Wholes& terms) {
  if (to == ReduceTo::sum) return std::accumulate(terms.begin(), terms.end(), Whole{0});
  if (to == ReduceTo::prod) return std::accumulate(terms.begin(), terms.end(), Whole{1}, product_of);
  const auto best = to == ReduceTo::min || to == ReduceTo::argmin ? std::ranges::min_element(terms)
                                                                  : std::ranges::max_element(terms);
  return to == ReduceTo::min || to == ReduceTo::max ? *best : best - terms.begin();
}

TEST_CASE("reductions of exact types are exact, in any steps") {
  Random random(3);
  for (const Shape& shape : {Shape{70, 3, 1}, {5, 50, 2}, {1, 70'000, 1}, {2, 300, 37}, {1, 131, 200}}) {
    for (int number = 0; number <= static_cast<int>(ReduceTo::prod); ++number) {
      const Type type = exact_types[random.coin() ? random.between(0, 8) : random.between(7, 8)];
      const ReduceOptions options{ReduceTo{number}, type, shape[1], shape[2], signed_64};
      INFO(number, " ", type.name(), to_string(shape));
      Wholes values(element_count(shape));
      // A long product of even numbers is zero.
      for (Whole& value : values) value = random_whole(random, type) | (options.to == ReduceTo::prod ? 1 : 0);
      Wholes expected;
      for (Index item = 0; item < shape[0] * shape[2]; ++item) {
        Wholes terms;
        for (Index i = 0; i < shape[1]; ++i)
          terms.push_back(values[(item / shape[2] * shape[1] + i) * shape[2] + item % shape[2]]);
        expected.push_back(wrapped(options.result_type(), reduction_of(options.to, terms)));
      }
      const HeldArray array = HeldArray::of_bytes(type, bytes_of(type, values));
      const Index block = plan_reduce(options).block();
      for (const Machine& machine : machines()) {
        const Index step = block * random.between(1, ceil_div(shape[1], block));
        const HeldArray out = HeldArray::zeros(options.result_type(), std::ssize(expected));
        Reduce reduce(options, machine);
        reduce.reserve(default_space(), std::ssize(expected), step);
        for (Index first = 0; first < shape[1]; first += step) {
          const Placement part{
              {shape[0], std::min(step, shape[1] - first), shape[2]}, dense_strides(shape), first * shape[2]};
          const HeldArray terms = HeldArray::of_bytes(type, array.bytes(part));
          reduce(default_space(), {terms.data(), shape[0], part.shape[1], shape[2], first}, out.data());
          wait_for(default_space());
        }
        CHECK(same_bits(out.wholes(), expected));
      }
    }
  }
}

}  // namespace
}  // namespace crunch::test
