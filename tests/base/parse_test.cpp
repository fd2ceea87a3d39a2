#include "base/sys/parse.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <random>

#include "../fuzz/parser_properties.hpp"

using namespace crunch;

TEST_CASE("sizes are in binary units") {
  CHECK(parse_size("4096") == 4096);
  CHECK(parse_size("512M") == Index{512} << 20);
  CHECK(parse_size("1.5gib") == Index{3} << 29);
  CHECK(parse_size("8 KB") == 8192);
  for (const char* text : {"", "M", "0", "-1G", "1X", "1MM", "1iB", "nan", "1e30", "0.1"}) {
    CHECK_THROWS_AS((void)parse_size(text), InputError);
  }
}

TEST_CASE("a scalar comes back as it was written") {
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  for (int i = 0; i < 1000; ++i) {
    const c128 value{normal(random) * std::exp(60 * normal(random)),
                     normal(random) * std::exp(60 * normal(random))};
    CHECK((parse_scalar(fmt::format("{}{:+}j", value.re, value.im)) == value));
    CHECK((parse_scalar(fmt::format("{:+}", value.re)) == c128{value.re, 0}));
    CHECK((parse_scalar(fmt::format("({}J)", value.im)) == c128{0, value.im}));
  }
  for (const char* text : {"", "j", "1+2", "1j+2", "1+-2j", "1.2.3j", "inf", "1e999", "1,5", "(1"}) {
    CHECK_THROWS_AS((void)parse_scalar(text), InputError);
  }
}

TEST_CASE("any text is refused or gives a sound value") {
  const auto pieces =
      split("0|1|7|-|+|.|e|j|(|)|,|:|...|[|]|/|:/|a|M|iB|9223372036854775807|-9223372036854775808", '|');
  std::mt19937_64 random(2);
  for (int i = 0; i < 20000; ++i) {
    std::string text;
    for (auto length = random() % 9; length > 0; --length) text += pieces[random() % pieces.size()];
    REQUIRE_MESSAGE(test::parsers_behave(text), text.c_str());
  }
}
