// Eight sensors hear one tone, each with its own phase. The eigenvalues of their cross spectra show it as a
// single mode.

#include <crunch/crunch.hpp>
#include <cstdio>
#include <exception>
#include <numbers>

namespace {

constexpr int sensors = 8;
constexpr int samples = 4096;
constexpr int segment = 256;
constexpr int bins = segment / 2 + 1;

void find_the_tone() {
  const Kokkos::DefaultExecutionSpace exec;
  const Kokkos::View<float**> signals("signals", sensors, samples);
  const auto heard = Kokkos::create_mirror_view(signals);
  for (int sensor = 0; sensor < sensors; ++sensor) {
    for (int i = 0; i < samples; ++i)
      heard(sensor, i) = static_cast<float>(std::sin(2 * std::numbers::pi * 37 * i / segment + sensor));
  }
  Kokkos::deep_copy(exec, signals, heard);

  const Kokkos::View<Kokkos::complex<float>***> cross("cross", bins, sensors, sensors);
  const Kokkos::View<float**> powers("powers", bins, sensors);
  crunch::csd(exec, signals, cross, {.segment = segment});
  crunch::eigvalsh(exec, cross, powers);

  const auto modes = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), powers);
  int strongest = 0;
  for (int bin = 0; bin < bins; ++bin) {
    if (modes(bin, sensors - 1) > modes(strongest, sensors - 1)) strongest = bin;
  }
  double total = 0;
  for (int mode = 0; mode < sensors; ++mode) total += modes(strongest, mode);
  std::printf("the strongest mode is in bin %d, and has %.0f%% of its power\n", strongest,
              100 * modes(strongest, sensors - 1) / total);
}

}  // namespace

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  find_the_tone();
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
