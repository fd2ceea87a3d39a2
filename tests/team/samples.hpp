#pragma once

// Machines and data for the kernel tests. Test cases in the suite "sweep" repeat the kernels of the others
// over many sizes, and are too slow for the GPU's sanitizers.

#include <cstring>
#include <limits>
#include <random>
#include <vector>

#include "crunch/team/buffer.hpp"
#include "crunch/team/machine.hpp"
#include "team/kokkos.hpp"

namespace crunch::test {

/// The back end's own machine, and on a CPU also a GPU, with its lanes played in both orders.
inline std::vector<Machine> machines() {
  if (on_gpu) return {this_machine()};
  return {this_machine(), {.lane_order = LaneOrder::forward}, {.lane_order = LaneOrder::reverse}};
}

class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  Index between(Index least, Index most) {
    return least + static_cast<Index>(engine_() % (most - least + 1));
  }
  bool coin() { return engine_() % 2 == 0; }
  double unit() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }
  Index log_between(double least, double most) {
    return std::llround(least * std::pow(most / least, unit()));
  }

  template <class T>
  std::vector<T> values(Index count) {
    std::vector<T> values(count);
    for (T& value : values) value = scalar_cast<T>(c128{2 * unit() - 1, 2 * unit() - 1});
    return values;
  }

 private:
  std::mt19937_64 engine_;
};

template <class T>
std::vector<T> poison(Index count) {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  return std::vector<T>(count, scalar_cast<T>(c128{nan, nan}));
}

template <class T>
bool same_bits(const T* a, const T* b, Index count) {
  return count == 0 || std::memcmp(a, b, count * sizeof(T)) == 0;
}

template <class T>
bool same_bits(const std::vector<T>& a, const std::vector<T>& b) {
  return a.size() == b.size() && same_bits(a.data(), b.data(), std::ssize(a));
}

template <class T>
Buffer<T> on_device(const std::vector<T>& values) {
  return upload(default_space(), "test::values", values);
}

template <class T>
std::vector<T> on_host(const Buffer<T>& buffer) {
  return download(default_space(), buffer.data(), static_cast<Index>(buffer.size()));
}

}  // namespace crunch::test
