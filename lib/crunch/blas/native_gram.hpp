#pragma once

// `team_gram` for a plan of `this_machine()`, which on a CPU is vectorised and takes only a StridedView.

#include "crunch/blas/team_gram.hpp"

#ifndef KOKKOS_ENABLE_CUDA
#include "crunch/blas/detail/gram_packs.hpp"
#endif

namespace crunch {

#ifndef KOKKOS_ENABLE_CUDA
struct PackMicro {
  static constexpr int registers = 1;
};

template <class Micro, class A, class Store>
  requires std::same_as<Micro, PackMicro>
void team_gram(const Lanes& /*lanes*/, const GramPlan& plan, const GramPart& part, const A& a,
               const Store& store, Scratch scratch) {
  const detail::PackGram<decltype(a.get({}))> gram(plan, part, scratch);
  gram.accumulate(a);
  gram.finish(store);
}
#endif

/// Calls `body(Micro{})` with the micro-kernel of any plan for elements of `T`.
template <class T, class Body>
void with_native_micro_kernel(const GramPlan& plan, const Body& body) {
#ifndef KOKKOS_ENABLE_CUDA
  if (plan.micro == MicroKernel::packs) return body(PackMicro{});
#endif
  with_micro_kernel<T>(plan, body);
}

}  // namespace crunch
