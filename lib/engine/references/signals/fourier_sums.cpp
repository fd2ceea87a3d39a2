#include "engine/references/signals/fourier_sums.hpp"

#include <algorithm>
#include <numbers>
#include <set>

namespace crunch::reference {

Roots::Roots(Index n, bool is_inverse) {
  const auto root = [&](Index power) {
    const long double angle = (is_inverse ? 2 : -2) * std::numbers::pi_v<long double> * power / n;
    return c128{static_cast<double>(std::cos(angle)), static_cast<double>(std::sin(angle))};
  };
  for (Index power = 0; power < std::min(n, stride); ++power) fine_.push_back(root(power));
  for (Index power = 0; power < n; power += stride) coarse_.push_back(root(power));
}

Values contract(const Values& values, const Values& weights) {
  Values sums(values.size() / weights.size());
  auto value = values.begin();
  for (c128& sum : sums) {
    long double re = 0;
    long double im = 0;
    // Long double is slow, so it only adds up short runs.
    for (auto weight = weights.begin(); weight != weights.end();) {
      c128 run{};
      for (const auto end = weight + std::min<Index>(16, weights.end() - weight); weight != end;) {
        run = run + *value++ * *weight++;
      }
      re += run.re;
      im += run.im;
    }
    sum = {static_cast<double>(re), static_cast<double>(im)};
  }
  return sums;
}

std::vector<Shape> sampled_bins(const Shape& shape, Index terms) {
  constexpr Index affordable_terms = 1 << 20;
  const Index size = element_count(shape);
  const Index count = std::min(size, std::max<Index>(8, affordable_terms / std::max<Index>(terms, 1)));
  std::set<Index> flat{0, size - 1};
  for (Index i = 1; i < count - 1; ++i) {
    // Even steps would keep to the bins that have the simplest twiddle factors.
    const double place = std::fmod(static_cast<double>(i) * std::numbers::phi, 1);
    flat.insert(count == size ? i : static_cast<Index>(place * static_cast<double>(size)));
  }
  std::vector<Shape> bins;
  bins.reserve(flat.size());
  for (const Index index : flat) bins.push_back(unravel(index, shape));
  return bins;
}

}  // namespace crunch::reference
