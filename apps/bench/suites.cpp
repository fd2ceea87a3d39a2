#include "suites.hpp"

#include "crunch/fft/radices.hpp"
#include "suite_builder.hpp"

namespace crunch::bench {
namespace {

constexpr Type real_single{false, false};
constexpr Type real_double{true, false};
constexpr Type complex_single{false, true};
constexpr Type complex_double{true, true};

bool is_prime(int n) { return smallest_factor(n) == n; }
bool is_smooth(int n) { return n == 1 || (smallest_factor(n) <= 13 && is_smooth(n / smallest_factor(n))); }

void powers_of_two(Index least, Index most, const std::function<void(Index)>& add) {
  for (Index n = least; n <= most; n *= 2) add(n);
}

struct Suite {
  std::string name;
  std::vector<Type> types;
  std::function<void(Builder&)> build;
};

std::vector<Suite> transform_suites() {
  const std::vector<Type> both{complex_single, complex_double};
  return {
      {"fft-powers", both, [](Builder& b) { powers_of_two(8, 4096, [&](Index n) { b.transform({n}); }); }},
      {"fft-smooth", both,
       [](Builder& b) { b.repeat([&](int) { b.transform({b.uniform(2, 4096, is_smooth)}); }); }},
      {"fft-primes", both,
       [](Builder& b) { b.repeat([&](int) { b.transform({b.uniform(67, 4093, is_prime)}); }); }},
      {"fft-random", both, [](Builder& b) { b.repeat([&](int) { b.transform({b.uniform(2, 4096)}); }); }},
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
         for (const Index n : {32, 64, 96, 128}) b.transform({n, n});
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

std::vector<Suite> product_suites() {
  const std::vector<Type> all{all_types.begin(), all_types.end()};
  const auto gemv = [](double least, double most) {
    return [=](Builder& b) {
      b.repeat([&](int turn) {
        const Index rows = b.log_uniform(least, most);
        b.gemv(rows, b.log_uniform(least, most), turn);
      });
    };
  };
  const auto gram = [](double least, double most) {
    return [=](Builder& b) { b.repeat([&](int) { b.gram(2048, b.log_uniform(least, most)); }); };
  };
  return {
      {"gemv-square",
       {real_single},
       [](Builder& b) { powers_of_two(8, 64, [&](Index n) { b.gemv(n, n, 0), b.gemv(n, n, 1); }); }},
      {"gemv-small", all, gemv(3, 64)},
      {"gemv-large", all, gemv(128, 2048)},
      {"gemv-extreme",
       {real_single},
       [](Builder& b) {
         for (const Shape& shape : {Shape{1 << 24, 7}, {7, 1 << 24}, {12000, 12000}}) {
           for (const char op : {'n', 't'}) b.single("gemv", shape[0], shape[1], op);
         }
       }},
      {"gemv-shared",
       {real_single},
       [](Builder& b) { powers_of_two(8, 1024, [&](Index n) { b.shared_gemv(n); }); }},
      {"gram-powers", all, [](Builder& b) { powers_of_two(8, 128, [&](Index n) { b.gram(2048, n); }); }},
      {"gram-small", {real_single, complex_single}, gram(4, 32)},
      {"gram-medium", {real_single, complex_single}, gram(33, 128)},
      {"gram-double", {real_double, complex_double}, gram(4, 128)},
      {"gram-heights",
       {real_single, complex_single},
       [](Builder& b) {
         b.repeat([&](int) {
           const Index rows = b.log_uniform(64, 100000);
           b.gram(rows, b.uniform(2, 32));
         });
       }},
      {"gram-tall",
       {real_single},
       [](Builder& b) { b.single("gram", 1 << 24, 8), b.single("gram", 1 << 24, 16); }},
      {"gram-ragged",
       {real_single},
       [](Builder& b) { b.ragged("gram", {16}, 1, [&] { return b.log_uniform(1, 4096); }); }},
      {"gram-cpu", all, gram(4, 64)},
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

std::vector<Suite> signal_suites() {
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
      {"stft", both,
       [](Builder& b) { powers_of_two(256, 4096, [&](Index n) { b.spectrum("stft", 64, n, true); }); }},
      {"median",
       {real_single},
       [](Builder& b) {
         for (const Index terms : {5, 100, 4000, 100000}) b.median(terms, true), b.median(terms, false);
       }},
  };
}

/// For each operation every order from 3 to 32, two larger ones, and samples up to 256.
std::vector<Suite> matrix_suites() {
  std::vector<Suite> all;
  for (const char* operation : {"matmul", "cholesky", "solve", "qr"}) {
    const std::string name = operation;
    const auto add = [name](Builder& b, Index n) { b.matrices(name, name == "qr" ? 1024 : n, n); };
    all.push_back({name + "-small", {real_single, complex_double}, [add](Builder& b) {
                     for (Index n = 3; n <= 32; ++n) add(b, n);
                   }});
    all.push_back(
        {name + "-large", {real_single, complex_double}, [add](Builder& b) { add(b, 64), add(b, 128); }});
    all.push_back({name + "-medium", {all_types.begin(), all_types.end()}, [add](Builder& b) {
                     b.repeat([&](int) { add(b, b.uniform(33, 128)); });
                   }});
    all.push_back({name + "-beyond", {all_types.begin(), all_types.end()}, [add](Builder& b) {
                     b.repeat([&](int) { add(b, b.uniform(129, 256)); });
                   }});
    all.push_back({name + "-cpu", {all_types.begin(), all_types.end()}, [add](Builder& b) {
                     b.repeat([&](int) { add(b, b.log_uniform(3, 128)); });
                   }});
  }
  return all;
}

std::vector<Suite> decomposition_suites() {
  const std::vector<Type> both{real_single, complex_single};
  const auto orders = [](const std::string& operation, Index least, Index most, Index step) {
    return [=](Builder& b) {
      for (Index n = least; n < most; n += step) b.decompositions(operation, n, n);
      b.decompositions(operation, most, most);
    };
  };
  const auto tall = [](const std::string& operation, const Shape& heights) {
    return [=](Builder& b) {
      for (const Index rows : heights) {
        for (const Index columns : {3, 8, 13, 21, 32}) b.decompositions(operation, rows, columns);
      }
    };
  };
  return {{"eigh-small", both, orders("eigh", 3, 32, 1)},
          {"eigh-large", both, orders("eigh", 33, 128, 8)},
          {"eigh-cpu", both, orders("eigh", 3, 16, 1)},
          {"svd-small", both, orders("svd", 3, 32, 1)},
          {"svd-large", both, orders("svd", 33, 64, 5)},
          {"svd-tall", both, tall("svd", {64, 256, 1024})},
          {"svd-cpu", both, orders("svd", 3, 16, 1)},
          {"lstsq-tall", both, tall("lstsq", {32, 100, 256, 1024})},
          {"lstsq-cpu", both, orders("lstsq", 3, 16, 1)}};
}

std::vector<Suite> array_suites() {
  const std::vector<Type> all{all_types.begin(), all_types.end()};
  const auto reduce = [](const std::string& function) {
    return [=](Builder& b) {
      const auto add = [&](const Shape& shape, Index axis) { b.along("reduce", function, shape, {axis}); };
      for (const Index length : {2, 3, 7, 16, 50, 320, 5000}) add({-1, length}, 1);
      for (const Shape& shape : {Shape{-1}, {-1, 4}, {-1, 37}, {-1, 1001}, {1000, -1}, {3, -1}})
        add(shape, 0);
      add({-1, 16, 320, 320}, 1);
      add({-1, 4, 64}, 1);
      add({-1, 100, 3}, 1);
    };
  };
  return {
      {"elementwise-functions", all,
       [](Builder& b) {
         for (const char* function : {"negative", "abs", "abs_squared", "angle", "sqrt", "exp", "log", "sin",
                                      "add", "multiply", "divide", "power", "equal", "where"}) {
           b.elementwise(function, {}, {-1});
         }
       }},
      {"elementwise-broadcast", all,
       [](Builder& b) {
         for (const Index length : {3, 256, 1001}) {
           b.elementwise("multiply", {length}, {length});
           b.elementwise("multiply", {length}, {-1, 1});
         }
         b.elementwise("multiply", {16, 320, 320}, {-1, 1, 320, 320});
         b.elementwise("multiply", {15, 7, 33}, {15, 1, 33});
       }},
      {"reduce-sum", all, reduce("sum")},
      {"reduce-max", {real_single, real_double}, reduce("max")},
      {"reduce-argmax", {real_single, real_double}, reduce("argmax")},
      {"transpose", all,
       [](Builder& b) {
         const auto add = [&](const Shape& shape, const Shape& order) {
           b.along("transpose", "", shape, order);
         };
         for (const Shape& shape : {Shape{-1, 4096}, {-1, 1001}, {-1, 3}, {3, -1}}) add(shape, {1, 0});
         for (const Index side : {4, 17, 320}) add({-1, side, side}, {0, 2, 1});
         add({-1, 16, 320, 320}, {0, 2, 3, 1});
         add({16, -1, 64}, {2, 1, 0});
         add({-1, 1000, 2}, {1, 0, 2});
         add({-1, 100, 320}, {1, 0, 2});
       }},
  };
}

std::vector<Suite> suites() {
  std::vector<Suite> all;
  for (const auto& group : {transform_suites(), product_suites(), spectral_suites(), signal_suites(),
                            matrix_suites(), decomposition_suites(), array_suites()}) {
    all.insert(all.end(), group.begin(), group.end());
  }
  return all;
}

}  // namespace

std::vector<std::string> suite_names() {
  std::vector<std::string> names;
  for (const Suite& suite : suites()) names.push_back(suite.name);
  return names;
}

std::vector<Case> suite_cases(const std::string& name, const SuiteOptions& options) {
  std::vector<Case> cases;
  for (const Suite& suite : suites()) {
    if (suite.name != name) continue;
    for (const Type type : options.types.empty() ? suite.types : options.types) {
      Builder builder(options, suite.types.front().is_complex ? type.complex() : type, cases);
      suite.build(builder);
    }
  }
  return cases;
}

}  // namespace crunch::bench
