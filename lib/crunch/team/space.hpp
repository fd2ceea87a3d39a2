#pragma once

// nvcc takes longer over Kokkos_Core.hpp than over a source that only passes the execution space on. So
// the library's own sources define CRUNCH_KOKKOS_DECLARED_ONLY. No class may have other members with it than
// without.
#ifdef CRUNCH_KOKKOS_DECLARED_ONLY
#include <Kokkos_Core_fwd.hpp>
#else
#include <Kokkos_Core.hpp>
#endif

#include <type_traits>

namespace crunch {

/// One build has one back end.
using ExecutionSpace = Kokkos::DefaultExecutionSpace;

#ifndef CRUNCH_KOKKOS_DECLARED_ONLY
using MemorySpace = ExecutionSpace::memory_space;
using Team = Kokkos::TeamPolicy<ExecutionSpace>::member_type;
#endif

/// The `member_type` of any TeamPolicy.
template <class Handle>
concept TeamHandle = requires(const Handle& team) { team.league_rank(); };

#ifdef KOKKOS_ENABLE_CUDA
inline constexpr bool on_gpu = true;
#else
inline constexpr bool on_gpu = false;
static_assert(std::is_same_v<ExecutionSpace, Kokkos::DefaultHostExecutionSpace>,
              "the kernels know CUDA and the host back ends");
#endif

#ifdef KOKKOS_ENABLE_SERIAL
inline constexpr bool is_serial = std::is_same_v<ExecutionSpace, Kokkos::Serial>;
#else
inline constexpr bool is_serial = false;
#endif

}  // namespace crunch
