#include <doctest/doctest.h>

#include <numbers>

#include "crunch/arrays/elementwise.hpp"
#include "engine/references/elementwise.hpp"
#include "held_array.hpp"

namespace crunch::test {
namespace {

using reference::Values;

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

void for_each_function(const std::function<void(Function, Type)>& body) {
  for (int number = 0; number < function_count; ++number) {
    for (const Type type : all_types) {
      INFO(name_of(Function{number}), " of ", type.name());
      if (takes(Function{number}, type)) body(Function{number}, type);
    }
  }
}

/// The function of each of `calls`, which hold its arguments.
Values applied(Function function, Type type, const std::vector<Values>& calls, const Machine& machine) {
  const Placement vector{{std::ssize(calls)}};
  std::vector<HeldArray> arrays;
  std::vector<ArrayOrConstant> operands;
  for (int k = 0; k < arity_of(function); ++k) {
    Values column;
    for (const Values& call : calls) column.push_back(call[k]);
    operands.emplace_back(arrays.emplace_back(type, column).view(vector));
  }
  const HeldArray result(result_type(function, type), Values(calls.size(), {7, 7}));
  apply_function(default_space(), function, type, operands, result.view(vector), machine);
  return result.values();
}

std::string text_of(const Values& values) {
  std::string text;
  for (const c128 z : values) {
    std::array<char, 64> buffer{};
    std::snprintf(buffer.data(), buffer.size(), "(%.17g, %.17g) ", z.re, z.im);
    text += buffer.data();
  }
  return text;
}

/// Fails at the first call whose result `is_right` refuses.
void check_calls(Function function, Type type, const std::vector<Values>& calls,
                 const std::function<bool(const Values& call, c128 actual)>& is_right) {
  for (const Machine& machine : machines()) {
    const Values results = applied(function, type, calls, machine);
    std::string wrong;
    for (std::size_t i = 0; i < calls.size() && wrong.empty(); ++i) {
      if (is_right(calls[i], results[i])) continue;
      wrong = text_of(calls[i]) + "gave, and should give " +
              text_of({results[i], reference::exact_function(function, type, calls[i])});
    }
    CHECK(wrong == "");
  }
}

bool is_accurate(Function function, Type type, const Values& call, c128 actual) {
  const reference::Deviation deviation = reference::check_function(function, type, call, actual);
  return deviation.error() <= deviation.tolerance;
}

/// Whether both are NaN, the same infinity, the same zero, or ordinary numbers of one sign.
bool is_same_kind(double a, double b) {
  return std::isnan(a) == std::isnan(b) && std::isinf(a) == std::isinf(b) && (a == 0) == (b == 0) &&
         (std::isnan(a) || std::signbit(a) == std::signbit(b));
}

/// C leaves the signs of zeros and infinities open beside NaN, and where an angle is infinite.
bool has_open_signs(Function function, c128 z) {
  if (function == Function::sqrt) return std::isnan(z.im);
  if (function == Function::exp) return !std::isfinite(z.im);
  if (function == Function::exp2 || function == Function::expm1) return !std::isfinite(z.im);
  if (function >= Function::sinh && function <= Function::tanh)
    return !std::isfinite(z.im) || std::isnan(z.re);
  if (function >= Function::arcsin && function <= Function::arctanh)
    return std::isnan(z.re) || std::isnan(z.im);
  return function >= Function::sin && function <= Function::tan && (!std::isfinite(z.re) || std::isnan(z.im));
}

TEST_CASE("functions are accurate, on ordinary numbers and over the whole range") {
  Random random(1);
  for_each_function([&](Function function, Type type) {
    std::vector<Values> calls(600);
    for (Values& call : calls) {
      const Index range = std::array<Index, 3>{1, 10, type.is_double ? 1070 : 145}[random.between(0, 2)];
      const Index shared = random.between(-range, range);
      const auto part = [&] {
        const Index exponent = random.coin() ? shared : random.between(-range, range);
        return std::ldexp(2 * random.unit() - 1,
                          static_cast<int>(std::min<Index>(exponent, type.is_double ? 1024 : 128)));
      };
      for (int k = 0; k < arity_of(function); ++k)
        call.push_back(reference::rounded_to(type, {part(), part()}));
      if (function == Function::power && random.coin())
        call[1] = {static_cast<double>(random.between(-9, 9)), 0};
    }
    check_calls(function, type, calls,
                [&](const Values& call, c128 actual) { return is_accurate(function, type, call, actual); });
  });
}

TEST_CASE("infinities, NaN and signed zeros are those of the C library") {
  const std::array specials{0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 3.0, inf, -inf, not_a_number};
  for_each_function([&](Function function, Type type) {
    // The next test has those where NumPy departs from C.
    const bool is_own = function == Function::sign || function == Function::square ||
                        (function >= Function::multiply && function <= Function::power);
    if (type.is_complex && is_own) return;
    Random random(2);
    const auto draw = [&] { return specials[random.between(0, specials.size() - 1)]; };
    std::vector<Values> calls(800);
    for (Values& call : calls) {
      for (int k = 0; k < arity_of(function); ++k)
        call.push_back(reference::rounded_to(type, {draw(), draw()}));
    }
    check_calls(function, type, calls, [&](const Values& call, c128 actual) {
      c128 exact = reference::exact_function(function, type, call);
      const bool may_tie = function == Function::fmin || function == Function::fmax;
      if (type.is_complex ? has_open_signs(function, call[0]) : may_tie && call[0].re == call[1].re) {
        exact = {std::copysign(exact.re, actual.re), std::copysign(exact.im, actual.im)};
      }
      return is_same_kind(actual.re, exact.re) && is_same_kind(actual.im, exact.im) &&
             is_accurate(function, type, call, actual);
    });
  });
}

TEST_CASE("complex quotients, powers and signs have NumPy's special values") {
  const auto check = [](Function function, const Values& call, c128 expected) {
    const auto is_equal = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
    for (const Type type : {all_types[2], all_types[3]}) {
      check_calls(function, type, {call}, [&](const Values& /*call*/, c128 actual) {
        return is_equal(actual.re, expected.re) && is_equal(actual.im, expected.im);
      });
    }
  };
  constexpr c128 undefined{not_a_number, not_a_number};
  check(Function::divide, {{1, -2}, {0, 0}}, {inf, -inf});
  check(Function::divide, {{1, 0}, {-0.0, 0}}, {inf, not_a_number});
  check(Function::divide, {{1, 2}, {0, inf}}, {0, 0});
  check(Function::divide, {{1, 2}, {0, not_a_number}}, undefined);
  check(Function::divide, {{0x1p127, 0x1p127}, {0x1p127, 0x1p127}}, {1, 0});
  check(Function::divide, {{0x1p-148, 0}, {0, 0x1p-149}}, {0, -2});
  check(Function::power, {undefined, {0, 0}}, {1, 0});
  check(Function::power, {{0, 0}, {2.5, 1}}, {0, 0});
  check(Function::power, {{0, 0}, {-1, 0}}, undefined);
  check(Function::power, {{1, 2}, {6, 0}}, {117, 44});
  check(Function::power, {{0, 2}, {-3, 0}}, {0, 0.125});
  check(Function::sign, {{0, 0}}, {0, 0});
  check(Function::sign, {{-inf, 3}}, {-1, 0});
  check(Function::sign, {{not_a_number, inf}}, {0, 1});
  check(Function::sign, {{inf, inf}}, undefined);
}

TEST_CASE("strides, broadcasting and constants change no bit of a function") {
  Random random(3);
  for_each_function([&](Function function, Type type) {
    const Shape shape = random_shape(random, 1500);
    INFO(to_string(shape));
    std::vector<Values> calls(element_count(shape));
    std::vector<HeldArray> arrays;
    std::vector<ArrayOrConstant> operands;
    for (int k = 0; k < arity_of(function); ++k) {
      const Placement placement = random_placement(random, shape, true);
      Values values = random.values<c128>(placement.size);
      for (c128& value : values) value = random.between(0, 4) == 0 ? c128{} : value;
      const bool is_constant = random.between(0, 5) == 0;
      const AnyArray array = arrays.emplace_back(type, values).view(placement);
      operands.push_back(is_constant ? ArrayOrConstant(values[0]) : array);
      const Shape offsets = placement.offsets();
      for (std::size_t i = 0; i < calls.size(); ++i) calls[i].push_back(values[is_constant ? 0 : offsets[i]]);
    }
    const Placement to = random_placement(random, shape, false);
    const Shape offsets = to.offsets();
    for (const Machine& machine : machines()) {
      Values expected(to.size);
      const HeldArray result(result_type(function, type), expected);
      apply_function(default_space(), function, type, operands, result.view(to), machine);
      const Values plain = applied(function, type, calls, machine);
      for (std::size_t i = 0; i < plain.size(); ++i) expected[offsets[i]] = plain[i];
      CHECK(same_bits(result.values(), expected));
    }
  });
}

TEST_CASE("powers and logarithms that are whole numbers are exact") {
  for (const Type type : {all_types[0], all_types[1]}) {
    const auto check = [&](Function function, const Values& call, double expected) {
      check_calls(function, type, {call},
                  [&](const Values& /*call*/, c128 actual) { return actual.re == expected; });
    };
    // CUDA's own are only within a few units of the last place.
    for (int n = 0, power = 1; n < 7 && !on_gpu; ++n, power *= 10) {
      check(Function::log10, {{1.0 * power, 0}}, n);
      check(Function::power, {{10, 0}, {1.0 * n, 0}}, power);
      check(Function::log2, {{1.0 * (1 << 3 * n), 0}}, 3 * n);
      check(Function::exp2, {{3.0 * n, 0}}, 1 << 3 * n);
    }
    check(Function::floor_divide, {{1, 0}, {0.1, 0}}, 9);
    check(Function::rint, {{2.5, 0}}, 2);
  }
}

TEST_CASE("an element's bits don't depend on its neighbours") {
  Random random(4);
  for_each_function([&](Function function, Type type) {
    std::vector<Values> calls(64);
    for (Values& call : calls) {
      for (const c128 z : random.values<c128>(arity_of(function))) call.push_back(z * 30.0);
    }
    std::vector<Values> among_others;
    for (const Values& call : calls) {
      const double other = std::array{1e30, 3e5, 1e-40, inf, not_a_number}[random.between(0, 4)];
      among_others.insert(among_others.end(), {call, Values(call.size(), {other, other})});
    }
    for (const Machine& machine : machines()) {
      const Values results = applied(function, type, among_others, machine);
      Values own;
      for (std::size_t i = 0; i < results.size(); i += 2) own.push_back(results[i]);
      CHECK(same_bits(own, applied(function, type, calls, machine)));
    }
  });
}

TEST_CASE("sines are accurate near their zeros, and never beyond 1") {
  std::vector<Values> calls;
  for (int turns = 0; turns < 45'000; turns += 1 + turns / 3000) {
    calls.push_back({reference::rounded_to({}, {turns * std::numbers::pi / 2, 0})});
  }
  for (const Function function : {Function::sin, Function::cos}) {
    check_calls(function, {}, calls, [&](const Values& call, c128 actual) {
      return std::abs(actual.re) <= 1 && is_accurate(function, {}, call, actual);
    });
  }
}

TEST_CASE("a magnitude has the bits that a transform keeps") {
  Random random(5);
  std::vector<Values> calls;
  for (const c128 z : random.values<c128>(20'000)) calls.push_back({reference::rounded_to(all_types[2], z)});
  check_calls(Function::abs, all_types[2], calls, [](const Values& call, c128 actual) {
    const auto [re, im] = scalar_cast<c64>(call[0]);
    return actual.re == std::sqrt(on_gpu ? std::fma(re, re, im * im) : norm(c64{re, im}));
  });
}

TEST_CASE("a function may overwrite its operand") {
  const Placement vector{{40'003}};
  for (const Machine& machine : machines()) {
    const HeldArray array({}, Values(vector.size, {3, 0}));
    apply_function(default_space(), Function::subtract, {}, {c128{1, 0}, array.view(vector)},
                   array.view(vector), machine);
    CHECK(same_bits(array.values(), Values(vector.size, {-2, 0})));
  }
}

}  // namespace
}  // namespace crunch::test
