#pragma once

// What the launchers of this folder hand to the kernels under cpu/ and gpu/.

#include "crunch/core/outcome.hpp"
#include "crunch/square/detail/pivot_product.hpp"
#include "crunch/square/detail/substitution.hpp"
#include "crunch/team/gpu/linked.hpp"
#include "crunch/team/machine.hpp"

namespace crunch::square {

/// Square matrices that lie by rows, one after another.
template <class T>
struct DenseMatrices {
  T* data;
  Index count;
  int n;

  CRUNCH_INLINE T* operator[](Index item) const { return data + item * n * n; }
};

/// For orders from 1 to a warp's lanes.
template <class T>
CRUNCH_GPU_CODE void determinants_in_registers(const ExecutionSpace& space, const Machine& machine,
                                               const DenseMatrices<const T>& a,
                                               const DeterminantResults<T>& results);

/// The elements that `determinants_by_teams` needs for a matrix: its own, and two further columns.
[[nodiscard]] CRUNCH_INLINE constexpr Index eliminated_elements(Index n) { return (n | 1) * (n + 2); }
/// The scratch that it needs beside those.
inline constexpr int bid_bytes = 2048;

/// Without `work`, the matrices stay in the large scratch.
template <class T>
CRUNCH_GPU_CODE void determinants_by_teams(const ExecutionSpace& space, const Machine& machine,
                                           const DenseMatrices<const T>& a, T* work,
                                           const DeterminantResults<T>& results);

template <class T>
CRUNCH_GPU_CODE void exponentials_by_crews(const ExecutionSpace& space, const Machine& machine,
                                           const DenseMatrices<const T>& a, T* out);

template <class T>
CRUNCH_GPU_CODE void substitute_on_gpu(const ExecutionSpace& space, const Machine& machine,
                                       const LowerSystems<T>& systems);

// Only a build for a CPU has these three.
template <class T>
void determinants_in_packs(const ExecutionSpace& space, const DenseMatrices<const T>& a,
                           const DeterminantResults<T>& results);
template <class T>
void exponentials_in_packs(const ExecutionSpace& space, const DenseMatrices<const T>& a, T* out);
template <class T>
void substitute_in_packs(const ExecutionSpace& space, const LowerSystems<T>& systems);

}  // namespace crunch::square
