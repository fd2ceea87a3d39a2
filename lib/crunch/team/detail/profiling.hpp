#pragma once

// What a Kokkos profiling tool is told. Tools expect one caller at a time, so they see the jobs of
// `for_each_on_host` only as the region around them.

#include <cstdint>

#include "crunch/team/space.hpp"

namespace crunch {

/// Groups the kernels that are launched while it lives.
class [[nodiscard]] ProfilingRegion {
 public:
  explicit ProfilingRegion(const char* label);
  ProfilingRegion(const ProfilingRegion&) = delete;
  ProfilingRegion& operator=(const ProfilingRegion&) = delete;
  ~ProfilingRegion();

 private:
  bool is_open_;
};

namespace detail {

/// Reports a launch that passes Kokkos by as a `parallel_for`.
class ProfiledKernel {
 public:
  ProfiledKernel(const char* label, const ExecutionSpace& space);
  ProfiledKernel(const ProfiledKernel&) = delete;
  ProfiledKernel& operator=(const ProfiledKernel&) = delete;
  ~ProfiledKernel();

 private:
  bool is_open_;
  std::uint64_t id_ = 0;
};

}  // namespace detail
}  // namespace crunch
