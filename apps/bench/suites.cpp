#include "suites.hpp"

#include "suite_builder.hpp"

namespace crunch::bench {
namespace {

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
  const auto chains = [](const std::string& function, Index shortest, Index longest) {
    return [=](Builder& b) {
      b.repeat([&](int turn) {
        // One shape in four has rows that begin anywhere.
        const Index row = turn % 4 == 3 ? b.uniform(100, 1000) : 16 * b.uniform(8, 64);
        b.along("chain", function, {-1, b.uniform(32, 512), row},
                {b.uniform(shortest, longest), b.uniform(0, 1 << 30), turn % 3});
      });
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
      {"chains", {real_single, complex_single}, chains("", 3, 20)},
      {"chains-summed", {real_single, complex_single}, chains("sum", 1, 6)},
      {"reduce-sum", all, reduce("sum")},
      {"reduce-counts", {{.exact = Exact::u16}}, reduce("sum")},
      {"reduce-max", {real_single, real_double}, reduce("max")},
      {"reduce-argmax", {real_single, real_double}, reduce("argmax")},
      {"gather-rows",
       {real_single},
       [](Builder& b) {
         b.repeat(
             [&](int /*turn*/) { b.along("indexing", "take", {1, -1, b.log_uniform(32, 1 << 16)}, {1}); });
       }},
      {"gather-windows",
       {real_single},
       [](Builder& b) {
         b.repeat([&](int turn) {
           b.along("indexing", "take", {turn % 2 == 0 ? 1 : 64, -1, 1}, {b.log_uniform(32, 4096)});
         });
       }},
      {"gather-elements",
       {real_single},
       [](Builder& b) {
         for (const Shape& shape : {Shape{1, -1, 1}, {1, -1, 3}, {1, -1, 8}, {-1, 1024, 1}})
           b.along("indexing", "take", shape, {1});
       }},
      {"mask",
       {real_single},
       [](Builder& b) {
         for (const char* function : {"select", "flatnonzero"}) {
           for (const Index hits : {1, 10, 100, 500, 900, 1000}) b.along("indexing", function, {-1}, {hits});
         }
       }},
      {"searchsorted",
       {real_single},
       [](Builder& b) {
         for (const Index length : {16, 1000, 1000000}) b.along("indexing", "searchsorted", {-1}, {length});
       }},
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
  return joined(
      {signal_suites(), image_suites(), scan_suites(), algebra_suites(), array_suites(), order_suites()});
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
