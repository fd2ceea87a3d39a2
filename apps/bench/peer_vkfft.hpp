#pragma once

#include <driver_types.h>

#include <optional>

#include "peers.hpp"

namespace crunch::bench {

/// For forward complex transforms over the last axes.
[[nodiscard]] std::optional<PeerCall> vkfft_transform(const PeerTransform& job, cudaStream_t stream);

}  // namespace crunch::bench
