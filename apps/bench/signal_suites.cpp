#include "crunch/fft/detail/plans/radices.hpp"
#include "suite_builder.hpp"

namespace crunch::bench {
namespace {

bool is_prime(int n) { return smallest_factor(n) == n; }
bool is_smooth(int n) { return n == 1 || (smallest_factor(n) <= 13 && is_smooth(n / smallest_factor(n))); }

std::vector<Suite> transform_suites() {
  const std::vector<Type> both{complex_single, complex_double};
  return {
      {"fft-powers", both, [](Builder& b) { powers_of_two(8, 4096, [&](Index n) { b.transform({n}); }); }},
      {"fft-smooth", both,
       [](Builder& b) { b.repeat([&](int) { b.transform({b.uniform(2, 4096, is_smooth)}); }); }},
      {"fft-primes", both,
       [](Builder& b) { b.repeat([&](int) { b.transform({b.uniform(67, 4093, is_prime)}); }); }},
      {"fft-random", both, [](Builder& b) { b.repeat([&](int) { b.transform({b.uniform(2, 4096)}); }); }},
      {"fft-every", both,
       [](Builder& b) {
         for (Index n = 2; n <= 4096; ++n) b.transform({n});
       }},
      {"fft-every-smooth-long", both,
       [](Builder& b) {
         for (Index n = 4097; n <= 16384; ++n) {
           if (is_smooth(n)) b.transform({n});
         }
       }},
      // The slowest of the two suites above, which a part of them is likely to miss.
      {"fft-hardest", both,
       [](Builder& b) {
         for (const Index n : {75, 2023, 2268, 2662, 3087, 4536, 5600, 5832, 6561, 8575, 10648, 10976})
           b.transform({n});
         for (const Index n : {521, 526, 541, 556, 563, 566, 569, 586, 617, 643}) b.transform({n});
       }},
      {"fft-two-primes", both,
       [](Builder& b) {
         for (const Index n : {17 * 17, 17 * 19, 19 * 23, 17 * 31, 23 * 29, 31 * 31}) b.transform({n});
       }},
      {"fft-smooth-long", both,
       [](Builder& b) { b.repeat([&](int) { b.transform({b.uniform(4097, 16384, is_smooth)}); }); }},
      {"fft-primes-long", both,
       [](Builder& b) { b.repeat([&](int) { b.transform({b.uniform(4099, 20000, is_prime)}); }); }},
      {"fft-strided", both,
       [](Builder& b) {
         powers_of_two(16, 2048, [&](Index n) { b.strided(1, n), b.strided(8, n); });
         for (int i = 0; i < 8; ++i) b.strided(i % 2 == 0 ? 1 : 8, b.uniform(16, 2048, is_smooth));
         for (const Index outer : {500, 2000})
           b.strided(outer, 256), b.strided(outer, b.uniform(16, 512, is_smooth));
       }},
      {"fft-multi", both,
       [](Builder& b) {
         const auto side = [&](Index least, Index most) { return b.uniform(least, most, is_smooth); };
         b.repeat([&](int) { b.transform({side(192, 1024), side(192, 1024)}); });
       }},
      {"fft-small-planes", both,
       [](Builder& b) {
         for (const Index n : {96, 128}) b.transform({n, n});
         const auto side = [&] { return b.uniform(65, 128, is_smooth); };
         for (int i = 0; i < 6; ++i) b.transform({side(), side()});
       }},
      {"fft-usual-planes", both,
       [](Builder& b) {
         for (const Index n : {16, 32, 64, 256, 320, 512}) b.transform({n, n});
         b.transform({640, 368});
         b.transform({64, 64, 64});
       }},
      {"fft-real", both,
       [](Builder& b) {
         const auto add = [&](Index n) { b.transform({n}, "rfft"), b.transform({n / 2 + 1}, "irfft"); };
         powers_of_two(64, 8192, add);
         for (int i = 0; i < 4; ++i) add(2 * b.uniform(32, 4096, is_smooth));
       }},
      {"fft-long", both,
       [](Builder& b) { powers_of_two(1 << 13, 1 << 22, [&](Index n) { b.transform({n}); }); }},
      {"fft-options", both,
       [](Builder& b) {
         for (const Index n : {64, 1024, 4096, 1 << 16}) b.with_options({n});
         for (int i = 0; i < 2; ++i) b.with_options({b.uniform(16, 4096, is_smooth)});
         b.with_options({b.uniform(67, 4093, is_prime)});
         for (const Index n : {Index{1024}, 2 * b.uniform(32, 2048, is_smooth)}) b.with_options({n}, "rfft");
         for (const Index n : {64, 256, 320}) b.with_options({n, n});
         b.with_options({b.uniform(100, 700, is_smooth), b.uniform(100, 700, is_smooth)});
       }},
      // At the default size on a GPU, half a million signals.
      {"fft-ragged",
       {complex_single},
       [](Builder& b) { b.ragged("fft", {}, 1.94, [&] { return b.uniform(16, 1024); }); }},
      {"fft-cpu-short", both,
       [](Builder& b) {
         powers_of_two(8, 128, [&](Index n) { b.transform({n}); });
         b.repeat([&](int) { b.transform({b.log_uniform(8, 128)}); });
       }},
      {"fft-cpu", both,
       [](Builder& b) {
         powers_of_two(16, 4096, [&](Index n) { b.transform({n}); });
         for (int i = 0; i < 9; ++i) b.transform({b.uniform(16, 4096, is_smooth)});
       }},
  };
}

std::vector<Suite> spectral_suites() {
  const std::vector<Type> both{real_single, complex_single};
  const auto psd = [](bool time_last) {
    return
        [=](Builder& b) { powers_of_two(256, 4096, [&](Index n) { b.spectrum("psd", 64, n, time_last); }); };
  };
  const auto psd_random = [](bool time_last) {
    return
        [=](Builder& b) { b.repeat([&](int) { b.spectrum("psd", 64, b.uniform(256, 4096), time_last); }); };
  };
  return {
      {"psd-powers", both, psd(true)},
      {"psd-interleaved", both, psd(false)},
      {"psd-smooth", both,
       [](Builder& b) {
         b.repeat([&](int) { b.spectrum("psd", 64, b.uniform(256, 4096, is_smooth), true); });
       }},
      {"psd-random", both, psd_random(true)},
      {"psd-random-interleaved", both, psd_random(false)},
      {"csd-powers", both,
       [](Builder& b) {
         powers_of_two(8, 64, [&](Index channels) {
           for (const Index n : {256, 1024, 4096}) b.spectrum("csd", channels, n, false);
         });
       }},
      {"csd-random", both,
       [](Builder& b) {
         b.repeat([&](int) {
           const Index channels = b.uniform(8, 64);
           b.spectrum("csd", channels, b.uniform(256, 4096), false);
         });
       }},
  };
}

std::vector<Suite> filter_suites() {
  const std::vector<Type> both{real_single, complex_single};
  return {
      {"filter", both, [](Builder& b) { powers_of_two(16, 1024, [&](Index taps) { b.filter(taps); }); }},
      {"filter-random", both, [](Builder& b) { b.repeat([&](int) { b.filter(b.log_uniform(16, 8192)); }); }},
      {"filter-long", both,
       [](Builder& b) {
         for (const Index taps : {2048, 3000, 4096, 6000, 8192}) b.filter(taps);
       }},
      {"filter-down", both,
       [](Builder& b) { powers_of_two(32, 2048, [&](Index order) { b.filter(order + 1, 1, 8); }); }},
      {"resample", both,
       [](Builder& b) {
         for (const auto& [up, down] : {std::pair{1, 2}, {1, 50}, {2, 1}, {3, 2}, {147, 160}})
           b.filter(20 * std::max(up, down) + 1, up, down);
       }},
      {"circular-powers", both,
       [](Builder& b) { powers_of_two(256, 4096, [&](Index n) { b.circular(n); }); }},
      {"circular-own", both,
       [](Builder& b) {
         powers_of_two(256, 4096, [&](Index n) { b.circular(n).has_own_responses = true; });
       }},
      {"circular-smooth", both,
       [](Builder& b) { b.repeat([&](int) { b.circular(2 * b.uniform(128, 2048, is_smooth)); }); }},
      {"stft", both,
       [](Builder& b) { powers_of_two(256, 4096, [&](Index n) { b.spectrum("stft", 64, n, true); }); }},
      {"median",
       {real_single},
       [](Builder& b) {
         for (const Index terms : {5, 100, 4000, 100000}) b.median(terms, true), b.median(terms, false);
       }},
  };
}

}  // namespace

std::vector<Suite> signal_suites() {
  return joined({transform_suites(), spectral_suites(), filter_suites()});
}

}  // namespace crunch::bench
