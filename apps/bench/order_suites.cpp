#include "suite_builder.hpp"

namespace crunch::bench {

std::vector<Suite> order_suites() {
  // Powers of two waste no padding, so as many lengths are drawn between them.
  const auto rows = [](const std::string& function, Index least, Index most, Index factor) {
    return [=](Builder& b) {
      for (Index length = least; length <= most; length *= factor) {
        b.along("order", function, {-1, length}, {});
        if (length == most) break;
        b.along("order", function,
                {-1, b.log_uniform(static_cast<double>(length), static_cast<double>(length * factor))}, {});
      }
    };
  };
  return {{"sort", {real_single}, rows("sort", 32, 4096, 2)},
          {"sort-long", {real_single}, rows("sort", 8192, 1 << 21, 4)},
          {"argsort", {real_single}, rows("argsort", 32, 1 << 17, 8)},
          {"quantile", {real_single}, rows("quantile", 32, 65536, 2)},
          {"histogram",
           {real_single},
           [](Builder& b) {
             for (const Index bins : {10, 50, 256, 1000, 4096}) b.along("order", "histogram", {-1}, {bins});
           }},
          {"many-bins",
           {real_single},
           [](Builder& b) {
             for (const Index bins : {16384, 65536, 1 << 20}) b.along("order", "histogram", {-1}, {bins});
             for (const Index bins : {7378, 30000, 200000})
               b.along("order", "radial", {-1, 1024, 1024}, {bins});
           }},
          {"radial-sums", {real_single}, [](Builder& b) {
             for (const Index bins : {100, 725, 2000}) b.along("order", "radial", {-1, 1024, 1024}, {bins});
           }}};
}

}  // namespace crunch::bench
