#include "suite_builder.hpp"

namespace crunch::bench {
namespace {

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
      {"matmul-oblong", all,
       [](Builder& b) {
         b.repeat([&](int) {
           const Shape sides{b.log_uniform(3, 256), b.log_uniform(3, 256), b.log_uniform(3, 256)};
           b.oblong(sides[0], sides[1], sides[2]);
         });
       }},
      {"gram-cpu", all, gram(4, 64)},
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

/// Every order from 2 to 16, and samples up to 128.
std::vector<Suite> square_suites() {
  const std::vector<Type> types{all_types.begin(), all_types.end()};
  std::vector<Suite> all;
  for (const std::string name : {"det", "expm", "solve_triangular"}) {
    all.push_back({name + "-small", types, [name](Builder& b) {
                     for (Index n = 2; n <= 16; ++n) b.matrices(name, n, n);
                   }});
    all.push_back({name + "-medium", types, [name](Builder& b) {
                     b.repeat([&](int) {
                       const Index n = b.log_uniform(17, 128);
                       b.matrices(name, n, n);
                     });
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
  const std::vector<Type> all{all_types.begin(), all_types.end()};
  const auto drawn_eigh = [](Index least, Index most) {
    return [=](Builder& b) {
      b.repeat([&](int) {
        const Index n = b.uniform(least, most);
        b.decompositions("eigh", n, n);
      });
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
          {"eigh-medium", all, drawn_eigh(33, 128)},
          {"eigh-beyond", all, drawn_eigh(129, 256)},
          {"eigh-cpu", both, orders("eigh", 3, 16, 1)},
          {"svd-small", both, orders("svd", 3, 32, 1)},
          {"svd-large", both, orders("svd", 33, 64, 5)},
          {"svd-tall", all, tall("svd", {64, 256, 1024})},
          {"svd-drawn", all,
           [](Builder& b) {
             b.repeat([&](int) {
               const Index n = b.uniform(3, 32);
               b.decompositions("svd", b.log_uniform(64, 1024), n);
             });
           }},
          {"qr-few", all,
           [](Builder& b) {
             b.repeat([&](int) {
               const Index n = b.log_uniform(3, 256);
               const Index rows = b.log_uniform(n, 4096);
               b.few("qr", b.log_uniform(2, 64), rows, n);
             });
           }},
          {"qr-one", both, [](Builder& b) { b.repeat([&](int) { b.tall("qr", b.log_uniform(2, 256)); }); }},
          {"svd-cpu", both, orders("svd", 3, 16, 1)},
          {"lstsq-tall", both, tall("lstsq", {32, 100, 256, 1024})},
          {"lstsq-cpu", both, orders("lstsq", 3, 16, 1)}};
}

}  // namespace

std::vector<Suite> algebra_suites() {
  return joined({product_suites(), matrix_suites(), square_suites(), decomposition_suites()});
}

}  // namespace crunch::bench
