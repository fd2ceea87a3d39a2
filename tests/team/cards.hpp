#pragma once

// Five generations of GPU, for the planners' tests. Their plans also run on the host, lane by lane.

#include <array>

#include "crunch/team/machine.hpp"

namespace crunch::test {

inline constexpr Machine t4 = cuda_machine(64 << 10, 64 << 10);
inline constexpr Machine v100 = cuda_machine(96 << 10, 96 << 10);
inline constexpr Machine a100 = cuda_machine(163 << 10, 164 << 10);
inline constexpr Machine rtx4090 = cuda_machine(99 << 10, 100 << 10);
inline constexpr Machine h100 = cuda_machine(227 << 10, 228 << 10);

struct Card {
  const char* name;
  Machine machine;
  int multiprocessor_lanes;
};

constexpr std::array<Card, 5> cards() {
  return {{{"T4", t4, 1024},
           {"V100", v100, 2048},
           {"A100", a100, 2048},
           {"RTX 4090", rtx4090, 1536},
           {"H100", h100, 2048}}};
}

}  // namespace crunch::test
