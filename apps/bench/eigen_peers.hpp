#pragma once

#include "peers.hpp"

namespace crunch::bench {

/// Dense column-major matrices, which the peer may overwrite.
struct PeerMatrices {
  Type type;
  Index batch;
  Index rows;
  Index columns;
  void* a;
  /// The eigenvalues or singular values. For least squares, a vector of `rows` that then begins with x.
  void* out;
};

// All with vectors. A GPU's peers take no wide matrices.
[[nodiscard]] std::vector<PeerCall> peer_eigh(const PeerMatrices& job);
[[nodiscard]] std::vector<PeerCall> peer_svd(const PeerMatrices& job);
[[nodiscard]] std::vector<PeerCall> peer_lstsq(const PeerMatrices& job);

}  // namespace crunch::bench
