#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "base/sys/resources.hpp"
#include "crunch/team/threads.hpp"
#include "engine/stream/device/backend.hpp"

// The host's side of a buffer that crosses the bus. Most of the time that the driver takes to allocate one
// goes into faulting in small pages, on one thread. So we make a large one of huge pages, on all threads, and
// then have it pinned.
namespace crunch::stream::pinned {

inline constexpr Index huge_page = 2 << 20;

/// The driver cuts smaller buffers from pages that it has pinned already.
inline bool is_large(Index bytes) { return bytes >= huge_page; }

inline std::byte* allocate(Index bytes) {
  if (!is_large(bytes))
    return static_cast<std::byte*>(
        Kokkos::kokkos_malloc<backend::PinnedSpace>("crunch::stream::pinned", bytes));
  void* const mapped = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  auto* const memory = static_cast<std::byte*>(mapped);
  try {
    sys::prefer_huge_pages(memory, bytes);
    // A fork would copy pinned pages at once.
    madvise(memory, bytes, MADV_DONTFORK);
    for_each_on_host(ceil_div(bytes, huge_page), host_threads(), [&](Index page, int /*thread*/) {
      constexpr Index small_page = 4096;
      for (Index i = page * huge_page; i < std::min(bytes, (page + 1) * huge_page); i += small_page)
        memory[i] = {};
    });
    backend::pin(memory, bytes);
  } catch (...) {
    munmap(memory, bytes);
    throw;
  }
  return memory;
}

inline void release(std::byte* memory, Index bytes) {
  if (!is_large(bytes)) return Kokkos::kokkos_free<backend::PinnedSpace>(memory);
  backend::unpin(memory);
  munmap(memory, bytes);
}

}  // namespace crunch::stream::pinned
