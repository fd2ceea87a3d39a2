#include "engine/ops/signals/filter_design.hpp"

#include <fmt/core.h>

#include <numbers>
#include <numeric>

#include "crunch/filter/plan.hpp"

namespace crunch::ops {
namespace {

/// The response of an ideal low-pass up to `edge`, a fraction of half the sample rate.
double ideal_low_pass(double edge, double time) {
  const double angle = std::numbers::pi * time;
  return time == 0 ? edge : std::sin(edge * angle) / angle;
}

/// The ends of the bands that pass, as fractions of half the sample rate.
std::vector<double> band_edges(const FilterDesign& design) {
  const double nyquist = design.sample_rate / 2;
  if (design.cutoffs.empty()) throw InputError("a filter needs at least one cutoff frequency");
  std::vector<double> edges(design.passes_zero ? 1 : 0);
  for (const double cutoff : design.cutoffs) {
    if (!(cutoff > 0) || !(cutoff < nyquist) || std::isinf(nyquist)) {
      throw InputError(
          fmt::format("the cutoff {} must lie between 0 and {}, half the sample rate", cutoff, nyquist));
    }
    if (!edges.empty() && cutoff / nyquist <= edges.back())
      throw InputError("the cutoff frequencies must rise");
    edges.push_back(cutoff / nyquist);
  }
  if (edges.size() % 2 == 0) return edges;
  if (design.taps % 2 == 0) {
    throw InputError(
        "a filter that passes half the sample rate needs an odd number of taps, which is an even order");
  }
  edges.push_back(1);
  return edges;
}

}  // namespace

std::vector<double> design_filter(const FilterDesign& design) {
  if (design.taps < 1 || design.taps > max_filter_taps) throw InputError("a filter has from 1 to 2^26 taps");
  const std::vector<double> edges = band_edges(design);
  const double unit_frequency = edges[0] == 0 ? 0 : edges[1] == 1 ? 1 : (edges[0] + edges[1]) / 2;
  std::vector<double> taps = all_weights(design.window.symmetric_weights(design.taps, "the filter"));
  long double gain = 0;
  for (Index k = 0; k < design.taps; ++k) {
    const double time = static_cast<double>(2 * k - (design.taps - 1)) / 2;
    double ideal = 0;
    for (std::size_t band = 0; band < edges.size(); band += 2)
      ideal += ideal_low_pass(edges[band + 1], time) - ideal_low_pass(edges[band], time);
    taps[k] *= ideal;
    gain += taps[k] * std::cos(std::numbers::pi * time * unit_frequency);
  }
  if (!design.is_scaled) return taps;
  if (gain == 0)
    throw InputError(fmt::format("with the window {}, the filter passes nothing", design.window.name()));
  for (double& tap : taps) tap /= static_cast<double>(gain);
  return taps;
}

Resampling::Resampling(Index up, Index down) : up(up), down(down) {
  if (up < 1 || down < 1) throw InputError("up and down must be at least 1");
  this->up /= std::gcd(up, down);
  this->down /= std::gcd(up, down);
  if (std::max(this->up, this->down) > max_filter_factor)
    throw InputError("in lowest terms, up and down may be at most 2^20");
}

std::vector<double> Resampling::taps(const Window& window) const {
  const Index factor = std::max(up, down);
  if (factor == 1) return {1};
  std::vector<double> taps = design_filter(
      {.taps = 20 * factor + 1, .cutoffs = {1 / static_cast<double>(factor)}, .window = window});
  for (double& tap : taps) tap *= static_cast<double>(up);
  return taps;
}

}  // namespace crunch::ops
