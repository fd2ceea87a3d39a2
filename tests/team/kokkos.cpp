#include "kokkos.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>

namespace crunch::test {

const ExecutionSpace& default_space() {
  static std::optional<ExecutionSpace> space;
  if (!space) {
    space.emplace();
    Kokkos::push_finalize_hook([] { space.reset(); });
  }
  return *space;
}

std::vector<std::string> launches(const std::function<void()>& run) {
  static std::vector<std::string> labels;
  labels.clear();
  Kokkos::Tools::Experimental::set_begin_parallel_for_callback(
      [](const char* label, std::uint32_t /*device*/, std::uint64_t* /*id*/) { labels.emplace_back(label); });
  run();
  Kokkos::Tools::Experimental::set_begin_parallel_for_callback(nullptr);
  return labels;
}

bool launches_kernel(const std::string& label, const std::function<void()>& run) {
  return std::ranges::count(launches(run), label) > 0;
}

}  // namespace crunch::test
