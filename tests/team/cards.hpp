#pragma once

// Four generations of GPU, for the planners' tests. Their plans also run on the host, lane by lane.

#include <array>

#include "crunch/team/machine.hpp"

namespace crunch::test {

inline constexpr Machine t4 = cuda_machine(64 << 10, 64 << 10);
inline constexpr Machine v100 = cuda_machine(96 << 10, 96 << 10);
inline constexpr Machine a100 = cuda_machine(163 << 10, 164 << 10);
inline constexpr Machine h100 = cuda_machine(227 << 10, 228 << 10);

struct Card {
  const char* name;
  Machine machine;
};

constexpr std::array<Card, 4> cards() {
  return {{{"T4", t4}, {"V100", v100}, {"A100", a100}, {"H100", h100}}};
}

}  // namespace crunch::test
