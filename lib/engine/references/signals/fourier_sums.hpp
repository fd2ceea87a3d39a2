#pragma once

#include "engine/references/sample.hpp"

// The parts from which single values of a Fourier transform are summed, by its definition.
namespace crunch::reference {

/// The n-th roots of unity, each as the product of two from short tables.
class Roots {
 public:
  Roots(Index n, bool is_inverse);

  c128 operator()(Index power) const { return coarse_[power / stride] * fine_[power % stride]; }

 private:
  static constexpr Index stride = 4096;
  Values fine_;
  Values coarse_;
};

/// The weighted sum of each row of `values`, which is as long as `weights`.
[[nodiscard]] Values contract(const Values& values, const Values& weights);

/// The places in `shape` to check, if each is a sum of so many `terms`: all, or the ends and a spread.
[[nodiscard]] std::vector<Shape> sampled_bins(const Shape& shape, Index terms);

}  // namespace crunch::reference
