#include "suite_builder.hpp"

namespace crunch::bench {
namespace {

/// Frames of the usual sizes, and of random ones.
std::function<void(Builder&)> on_frames(const std::string& function, Index side) {
  return [=](Builder& b) {
    b.repeat([&](int turn) {
      const Index usual = Index{256} << turn / 2 % 4;
      const Shape shape =
          turn % 2 == 0 ? Shape{-1, usual, usual} : Shape{-1, b.uniform(200, 2000), b.uniform(200, 2000)};
      b.along("ndimage", function, shape, {1, side, side});
    });
  };
}

void other_image_filters(Builder& b) {
  const auto add = [&](const std::string& function, const Shape& window) {
    b.along("ndimage", function, {-1, 512, 640}, window);
  };
  for (const Index side : {3, 15}) {
    for (const char* function : {"correlate", "uniform", "maximum"}) add(function, {1, side, side});
  }
  for (const Shape& window : {Shape{1, 7, 7}, {3, 3, 3}, {1, 9, 9}, {5, 1, 1}}) add("median", window);
  for (const Shape& window : {Shape{17, 1, 1}, {1, 81, 1}, {1, 1, 81}}) add("gaussian", window);
  b.along("ndimage", "gaussian", {-1, 640, 3}, {17, 17, 1});
  for (const char* function : {"uniform", "maximum", "median"}) b.along("ndimage", function, {-1}, {21});
  b.along("ndimage", "median", {-1}, {301});
}

/// Both directions of each length, with so many lines side by side.
std::function<void(Builder&)> cosines(bool is_strided, const std::function<Index(Builder&, int)>& length_of) {
  return [=](Builder& b) {
    b.repeat([&](int turn) {
      const Shape shape{-1, length_of(b, turn), is_strided ? 16 * b.uniform(16, 64) : 1};
      for (const char* function : {"dct", "idct"}) b.along("cosine", function, shape, {});
    });
  };
}

Index smooth_cosine_length(Builder& b, int turn) {
  const auto is_smooth = [](int n) {
    for (const int prime : {2, 3, 5, 7}) {
      while (n % prime == 0) n /= prime;
    }
    return n == 1;
  };
  const Index most = Index{64} << turn % 4 * 2;
  return b.uniform(most / 4, most, is_smooth);
}

}  // namespace

std::vector<Suite> image_suites() {
  const std::vector<Type> reals{real_single, real_double};
  const auto power = [](Builder& /*b*/, int turn) { return Index{8} << turn % 10; };
  const auto longer = [](Builder& /*b*/, int turn) {
    return Index{turn % 2 == 0 ? 8192 : 10'000} << turn / 2 % 6;
  };
  return {{"gaussian", reals, on_frames("gaussian", 17)},
          {"median-3", reals, on_frames("median", 3)},
          {"median-5", reals, on_frames("median", 5)},
          {"image-others", {real_single}, other_image_filters},
          {"dct-powers", reals, cosines(false, power)},
          {"dct-powers-strided", reals, cosines(true, power)},
          {"dct-smooth", reals, cosines(false, smooth_cosine_length)},
          {"dct-smooth-strided", reals, cosines(true, smooth_cosine_length)},
          {"dct-long", reals, cosines(false, longer)}};
}

}  // namespace crunch::bench
