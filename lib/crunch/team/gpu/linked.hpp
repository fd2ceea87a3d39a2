#pragma once

// A build for a CPU leaves the sources under gpu/ out of the library, and links them only into the tests. So
// what they define is declared `CRUNCH_GPU_CODE`, which lets it be absent, and is called through `linked`.

#include <stdexcept>

#include "crunch/team/space.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#define CRUNCH_GPU_CODE
#else
#define CRUNCH_GPU_CODE [[gnu::weak]]
#endif

namespace crunch::detail {

template <class Function>
[[nodiscard]] bool is_linked(Function* function) {
  return function != nullptr;
}

template <class Function>
[[nodiscard]] Function& linked(Function* function) {
  if (!is_linked(function))
    throw std::invalid_argument("a build for a CPU has no GPU kernels; plan for this_machine()");
  return *function;
}

}  // namespace crunch::detail
