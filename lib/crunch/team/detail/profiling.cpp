#include "crunch/team/detail/profiling.hpp"

#include "crunch/team/threads.hpp"

namespace crunch {
namespace {

bool is_profiled() { return !detail::is_one_of_several() && Kokkos::Tools::profileLibraryLoaded(); }

}  // namespace

ProfilingRegion::ProfilingRegion(const char* label) : is_open_(is_profiled()) {
  if (is_open_) Kokkos::Tools::pushRegion(label);
}

ProfilingRegion::~ProfilingRegion() {
  if (is_open_) Kokkos::Tools::popRegion();
}

detail::ProfiledKernel::ProfiledKernel(const char* label, const ExecutionSpace& space)
    : is_open_(is_profiled()) {
  if (is_open_) Kokkos::Tools::beginParallelFor(label, Kokkos::Tools::Experimental::device_id(space), &id_);
}

detail::ProfiledKernel::~ProfiledKernel() {
  if (is_open_) Kokkos::Tools::endParallelFor(id_);
}

}  // namespace crunch
