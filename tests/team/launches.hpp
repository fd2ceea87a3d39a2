#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "crunch/team/space.hpp"

namespace crunch::test {

/// The labels of the kernels that `run()` launches, in order, as a profiling tool is told them.
template <class Run>
std::vector<std::string> launches(const Run& run) {
  static std::vector<std::string> labels;
  labels.clear();
  Kokkos::Tools::Experimental::set_begin_parallel_for_callback(
      [](const char* label, std::uint32_t /*device*/, std::uint64_t* /*id*/) { labels.emplace_back(label); });
  run();
  Kokkos::Tools::Experimental::set_begin_parallel_for_callback(nullptr);
  return labels;
}

template <class Run>
bool launches_kernel(const std::string& label, const Run& run) {
  const std::vector<std::string> labels = launches(run);
  return std::find(labels.begin(), labels.end(), label) != labels.end();
}

}  // namespace crunch::test
