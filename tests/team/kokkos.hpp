#pragma once

// What the tests need of Kokkos, for those that see only its declarations.

#include <functional>
#include <string>
#include <vector>

#include "crunch/team/space.hpp"

namespace crunch::test {

[[nodiscard]] const ExecutionSpace& default_space();

/// The labels of the kernels that `run()` launches, in order, as a profiling tool is told them.
std::vector<std::string> launches(const std::function<void()>& run);

[[nodiscard]] bool launches_kernel(const std::string& label, const std::function<void()>& run);

}  // namespace crunch::test
