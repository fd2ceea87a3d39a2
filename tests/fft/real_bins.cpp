#include <doctest/doctest.h>

#include <cmath>

#include "transformed.hpp"

namespace crunch::test {
namespace {

/// Whether the imaginary part is +0 in each bin whose frequencies are all zero or half their length.
template <class R>
bool are_real_bins_real(Random& random, const Shape& shape, const FftOptions& options,
                        const Machine& machine) {
  const std::vector<Complex<R>> bins =
      transformed<Complex<R>>(random.values<R>(element_count(shape)), shape, options, machine);
  const Shape result = fft_result_shape(shape, options);
  const Shape strides = dense_strides(result);
  for (Index at = 0; at < std::ssize(bins); ++at) {
    const auto is_own_mirror = [&](int axis) {
      const Index extent = result[axis];
      const Index frequency = (at / strides[axis] + extent - (options.centered ? extent / 2 : 0)) % extent;
      return 2 * frequency % shape[axis] == 0;
    };
    if (std::ranges::all_of(options.axes, is_own_mirror) && (bins[at].im != 0 || std::signbit(bins[at].im)))
      return false;
  }
  return true;
}

}  // namespace

TEST_CASE_TEMPLATE("the bins that symmetry makes real have an imaginary part of +0", R, float, double) {
  Random random(11);
  for (const Machine& machine : machines()) {
    for (const bool centered : {false, true}) {
      for (const Index n : {1, 2, 6, 9, 16, 61, 64, 251, 323, 502, 640, 1000, 8192, 9009, 16411, 32768}) {
        INFO("length ", n, ", centered ", centered);
        FftOptions options{.transform = Transform::rfft, .axes = {1}, .centered = centered};
        CHECK(are_real_bins_real<R>(random, {3, n}, options, machine));
        options.axes = {0};
        CHECK(are_real_bins_real<R>(random, {n, 3}, options, machine));
      }
      for (const Shape& shape : {Shape{2, 8, 16}, {2, 64, 128}, {2, 30, 9}, {2, 15, 12}, {2, 251, 4}}) {
        INFO("planes of ", shape[1], " by ", shape[2], ", centered ", centered);
        const FftOptions options{.transform = Transform::rfft, .axes = {1, 2}, .centered = centered};
        CHECK(are_real_bins_real<R>(random, shape, options, machine));
      }
    }
  }
}

}  // namespace crunch::test
