#include "crunch/selection/interpolate.hpp"

#include <doctest/doctest.h>

#include "team/samples.hpp"

namespace crunch::test {
namespace {

TEST_CASE("interpolation follows a parabola's chords, and takes the given values beyond its ends") {
  for (const Index points : {1, 2, 7, 8}) {
    std::vector<double> places;
    std::vector<double> values;
    std::vector<double> keys{-1, static_cast<double>(points)};
    std::vector<double> exact{-7, 9};
    for (double place = 0; std::ssize(places) < points; ++place) {
      places.push_back(place);
      values.push_back(place * place);
      keys.insert(keys.end(), {place, place - 0.5});
      exact.insert(exact.end(), {place * place, place == 0 ? -7 : place * place - place + 0.5});
    }
    const auto [xp, fp, x, out] =
        std::tuple(on_device(places), on_device(values), on_device(keys), on_device(keys));
    interpolate(default_space(), {xp.data(), fp.data(), points, -7, 9}, x.data(), out.data(),
                std::ssize(keys));
    CHECK(on_host(out) == exact);
  }
}

}  // namespace
}  // namespace crunch::test
