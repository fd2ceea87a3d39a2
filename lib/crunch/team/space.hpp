#pragma once

#include <Kokkos_Core.hpp>

namespace crunch {

/// One build has one back end.
using ExecutionSpace = Kokkos::DefaultExecutionSpace;
using MemorySpace = ExecutionSpace::memory_space;
using Team = Kokkos::TeamPolicy<ExecutionSpace>::member_type;

inline constexpr bool on_gpu = !Kokkos::SpaceAccessibility<Kokkos::HostSpace, MemorySpace>::accessible;

#ifdef KOKKOS_ENABLE_SERIAL
inline constexpr bool is_serial = std::is_same_v<ExecutionSpace, Kokkos::Serial>;
#else
inline constexpr bool is_serial = false;
#endif

}  // namespace crunch
