// The covariance of an array of sensors within one band of frequencies, for each of many snapshots. One
// kernel makes the samples, transforms them with team_fft, and multiplies the band's bins with team_gram.

#include <algorithm>
#include <cstdio>
#include <numbers>

#include "crunch/blas/team_gram.hpp"
#include "crunch/fft/team_fft.hpp"
#include "crunch/team/launch.hpp"

namespace {

using crunch::c128;

constexpr int snapshots = 100;
constexpr int length = 256;
constexpr int band_bins = 32;

using FftPlan = crunch::FixedPlan<double, length>;

/// As many as one team transforms at once.
constexpr int sensors = FftPlan::lines;

CRUNCH_INLINE c128 phasor(double angle) { return {std::cos(angle), std::sin(angle)}; }

/// The phase by which the wave in the band advances from one sensor to the next.
CRUNCH_INLINE double bearing(int snapshot) { return 0.03 * snapshot; }

/// One plane wave in the band, and a stronger one outside it.
CRUNCH_INLINE c128 sample(int snapshot, int sensor, int i) {
  const double turns = 2 * std::numbers::pi * i / length;
  return phasor(20 * turns + bearing(snapshot) * sensor) + phasor(90 * turns - sensor) * 5.0;
}

/// The matrix that team_gram reads: a row for each bin, and a column for each sensor.
struct Band {
  const c128* bins;

  [[nodiscard]] CRUNCH_INLINE c128 get(const crunch::Point<2>& at) const {
    return bins[at[0] * sensors + at[1]];
  }
  [[nodiscard]] CRUNCH_INLINE Band from(const crunch::Point<2>& corner) const {
    return {bins + corner[0] * sensors + corner[1]};
  }
};

template <class Micro>
struct BandCovariance {
  static constexpr int max_lanes = FftPlan::lanes;
  static constexpr int registers = 128;

  FftPlan fft;
  crunch::GramPlan gram;
  /// `[snapshot][bin][sensor]` and `[snapshot][sensor][sensor]`.
  c128* bands;
  c128* covariances;

  CRUNCH_INLINE void operator()(const crunch::Lanes& lanes, crunch::Scratch scratch) const {
    const int snapshot = lanes.team().rank;
    c128* const band = bands + snapshot * band_bins * sensors;
    c128* const covariance = covariances + snapshot * sensors * sensors;

    const auto load = [=](int sensor) { return [=](int i) { return sample(snapshot, sensor, i); }; };
    const auto keep = [=](int sensor) {
      return [=](int k, c128 bin) {
        if (k < band_bins) band[k * sensors + sensor] = bin * (1.0 / length);
      };
    };
    crunch::team_fft(lanes, fft, sensors, load, keep, scratch);
    lanes.barrier();

    const auto store = [=](int i, int j, c128 sum) { covariance[i * sensors + j] = sum; };
    crunch::team_gram<Micro>(lanes, gram, {.rows = band_bins, .columns = sensors}, Band{band}, store,
                             scratch);
  }
};

std::vector<c128> compute_covariances() {
  const crunch::ExecutionSpace space;
  const auto twiddles = FftPlan::make_twiddles(space);
  const crunch::GramPlan gram = crunch::plan_gram(
      {.rows = band_bins, .columns = sensors, .real_bytes = 8, .complex = true}, crunch::Machine{});
  if (gram.lanes != FftPlan::lanes)
    throw std::logic_error("routines in one kernel must agree on their lanes");

  const auto bands = crunch::allocate<c128>(space, "bands", snapshots * band_bins * sensors);
  const crunch::Buffer<c128> covariances("covariances", snapshots * sensors * sensors);
  const crunch::Launch launch{snapshots, gram.lanes, std::max(gram.scratch_bytes, FftPlan::scratch_bytes)};
  crunch::with_micro_kernel<c128>(gram, [&]<class Micro>(Micro) {
    crunch::launch_teams("band_covariance", space, launch,
                         BandCovariance<Micro>{{twiddles.data()}, gram, bands.data(), covariances.data()});
  });
  return crunch::download(space, covariances.data(), snapshots * sensors * sensors);
}

/// Of the lower triangles, which should show the wave in the band alone.
bool are_right(const std::vector<c128>& covariances) {
  for (int place = 0; place < std::ssize(covariances); ++place) {
    const int i = place / sensors % sensors;
    const int j = place % sensors;
    const c128 exact = i >= j ? phasor(bearing(place / (sensors * sensors)) * (j - i)) : c128{};
    if (!(norm(covariances[place] - exact) < 1e-24)) return false;
  }
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const bool is_right = are_right(compute_covariances());
  std::printf("%d covariances of %d sensors on %s: %s\n", snapshots, sensors, crunch::ExecutionSpace::name(),
              is_right ? "right" : "wrong");
  return is_right ? 0 : 1;
}
