#pragma once

// The matrices and the machines of this folder's tests.

#include <doctest/doctest.h>

#include "blas/reference.hpp"
#include "crunch/solve/solve.hpp"
#include "team/cards.hpp"
#include "team/kokkos.hpp"

namespace crunch::test {

template <class T>
using Storage = typename Matrices<T>::Storage;

template <class T>
inline constexpr double rounding_unit = std::numeric_limits<Real<T>>::epsilon() / 2;

inline HostMatrix identity(Index n, double diagonal = 1) {
  HostMatrix matrix{n, n, std::vector<c128>(n * n)};
  for (Index i = 0; i < n; ++i) matrix.values[i * (n + 1)].re = diagonal;
  return matrix;
}

inline bool all_nan(const HostMatrix& matrix) {
  return std::all_of(matrix.values.begin(), matrix.values.end(),
                     [](c128 value) { return std::isnan(value.re); });
}

/// Whether the diagonal is real and positive, with zeros above it.
inline bool is_lower(const HostMatrix& l) {
  bool lower = true;
  for (Index j = 0; j < l.columns; ++j) {
    lower = lower && l(j, j).re > 0 && l(j, j).im == 0;
    for (Index i = 0; i < j; ++i) lower = lower && l(i, j) == c128{};
  }
  return lower;
}

class Outcomes {
 public:
  explicit Outcomes(Index items) : device_(on_device(std::vector<Outcome>(items, Outcome::doubtful))) {}

  [[nodiscard]] Strided<Outcome> view() const {
    return dense(device_.data(), {static_cast<Index>(device_.size())});
  }
  [[nodiscard]] Outcome operator[](Index item) const { return on_host(device_)[item]; }

 private:
  Buffer<Outcome> device_;
};

/// Random matrices, of which item 1 can't be factored: its last row repeats its first, or is not positive.
template <class T>
Matrices<T> square_batch(Random& random, Index items, Index n, Assume assume) {
  Matrices<T> batch({items, n, n}, Storage<T>::draw(random), &random);
  for (Index item = 0; item < items; ++item) {
    HostMatrix a = batch.item(item);
    if (assume == Assume::positive) {
      a = product("C", a, a);
      for (Index i = 0; i < n; ++i)
        a.values[i * (n + 1)] = {item == 1 && i == n - 1 ? -1 : a(i, i).re + 1, 0};
    } else {
      if (n > 1) a.values[0] = {};
      for (Index j = 0; item == 1 && j < n; ++j) a.values[n - 1 + j * n] = n > 1 ? a(0, j) : c128{};
    }
    batch.set(item, a);
  }
  return batch;
}

template <class T>
Matrices<T> solved(const SolveOptions& options, const Machine& machine, const Strided<T>& a,
                   const Matrices<T>& b, const Outcomes& outcomes) {
  Matrices<T> x(b.view().shape, {.gap = 1}, nullptr);
  Solve<T> solve(options, machine);
  solve.reserve(default_space(), a.shape[0], a.strides[0] == 0 ? 1 : a.shape[0]);
  solve(default_space(), a.as_const(), b.view().as_const(), x.view(), outcomes.view());
  x.download();
  return x;
}

/// The GPUs at hand. A CPU plays one with the least scratch, and one with much.
inline std::vector<Machine> gpus() {
  if (on_gpu) return {this_machine()};
  return {{.lane_order = LaneOrder::reverse}, h100};
}

/// The largest order that `describe(n)` places in scratch.
template <class Describe>
Index edge_of_scratch(const Describe& describe) {
  Index n = 1;
  while (describe(n + 1).find("in scratch") != std::string::npos) ++n;
  REQUIRE(n > 32);
  return n;
}

}  // namespace crunch::test
