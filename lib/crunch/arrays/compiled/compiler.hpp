#pragma once

#include "crunch/arrays/detail/map.hpp"
#include "crunch/arrays/detail/reducers.hpp"

struct CUstream_st;

namespace crunch::detail::arrays {

/// A function that queues the compiled kernel of `map` on a stream of that device. It is empty while there is
/// no such kernel, and then the call may begin to compile one.
[[nodiscard]] std::function<void(CUstream_st*)> compiled_launcher(int device, const Map& map,
                                                                  const MapReduction* reduction);

}  // namespace crunch::detail::arrays
