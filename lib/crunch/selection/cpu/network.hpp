#pragma once

// The bitonic network of gpu/network.hpp, on SIMD vectors of keys.

#include "crunch/team/cpu/pack_bytes.hpp"

namespace crunch::detail {

/// The keys that the network holds in registers. It works on a whole number of such blocks, which begin at a
/// multiple of `pack_bytes`.
template <class Key>
inline constexpr int network_block = (pack_bytes == 64 ? 16 : 8) * pack_bytes / sizeof(Key);

/// Sorts so many `rows` of 2^bits keys. In each, all but the first `length` are `last_key`.
template <class Key>
void sort_by_network(Key* keys, int rows, int bits, int length);

/// Sorts 2^bits keys, at least a block, that first rise and then fall.
template <class Key>
void merge_by_network(Key* keys, int bits);

}  // namespace crunch::detail
