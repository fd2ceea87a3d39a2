#include <numbers>

#include "suite_builder.hpp"

namespace crunch::bench {
namespace {

/// Appends the sections of a Butterworth low-pass or high-pass. The `cutoff` is in cycles per sample.
void add_butterworth(std::vector<double>& rows, int sections, double cutoff, bool is_high_pass) {
  const double k = std::tan(std::numbers::pi * cutoff);
  for (int s = sections - 1; s >= 0; --s) {
    const double damping = 2 * k * std::sin(std::numbers::pi * (2 * s + 1) / (4 * sections));
    const double lead = 1 + damping + k * k;
    const double b0 = (is_high_pass ? 1 : k * k) / lead;
    rows.insert(rows.end(), {b0, is_high_pass ? -2 * b0 : 2 * b0, b0, 1, 2 * (k * k - 1) / lead,
                             (1 - damping + k * k) / lead});
  }
}

/// Four sections that pass a band. Its `low` end may be 0.
std::vector<double> band_sections(double low, double high) {
  std::vector<double> rows;
  if (low > 0) add_butterworth(rows, 2, low, true);
  add_butterworth(rows, low > 0 ? 2 : 4, high, false);
  return rows;
}

/// One recording, many long and short ones, and interleaved channels.
std::function<void(Builder&)> on_recordings(const std::string& operation,
                                            const std::vector<std::pair<double, double>>& bands) {
  return [=](Builder& b) {
    for (const auto& [low, high] : bands) {
      const auto add = [&, rows = band_sections(low, high)](const Shape& shape, Index axis) {
        b.along(operation, "", shape, {axis}).sections = rows;
      };
      add({-1}, 0);
      for (const Index samples : {1000, 60001}) add({-1, samples}, 1);
      for (const Index channels : {2, 384}) add({-1, channels}, 0);
    }
  };
}

}  // namespace

std::vector<Suite> scan_suites() {
  const std::vector<Type> reals{real_single, real_double};
  // A low-pass, the band of spikes at 30 kHz, and that of an EEG at 500 Hz.
  const std::vector<std::pair<double, double>> usual{{0, 0.1}, {0.01, 0.2}, {0.002, 0.08}};
  return {{"cumsum", reals,
           [](Builder& b) {
             for (const Index length : {32, 100, 1024, 5001, 100001})
               b.along("cumsum", "", {-1, length}, {1});
             for (const Shape& shape : {Shape{-1}, {-1, 3}, {-1, 64}, {-1, 1000}, {1024, -1}, {8, -1}})
               b.along("cumsum", "", shape, {0});
             b.along("cumsum", "", {-1, 256, 256}, {1});
           }},
          {"sosfilt", reals, on_recordings("sosfilt", usual)},
          {"sosfiltfilt", reals, on_recordings("sosfiltfilt", usual)},
          {"sosfilt-slow", reals, on_recordings("sosfilt", {{1e-4, 0.1}})}};
}

}  // namespace crunch::bench
