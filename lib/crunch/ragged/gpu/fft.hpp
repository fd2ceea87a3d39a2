#pragma once

#include "crunch/fft/detail/lines.hpp"
#include "crunch/ragged/detail/kernel.hpp"
#include "crunch/team/gpu/linked.hpp"

namespace crunch {

/// Transforms complex items straight from their blocks, with a plan for each length.
template <class R>
class PooledFfts {
 public:
  /// The tables that all lengths share.
  static constexpr Index shared_bytes = Index{1} << 20;
  /// Those of any one length fit this.
  static constexpr Index min_table_bytes = 5 * 4096 * sizeof(Complex<R>);

  PooledFfts() = default;
  PooledFfts(const PooledFfts&) = delete;
  PooledFfts& operator=(const PooledFfts&) = delete;
  virtual ~PooledFfts() = default;

  /// Returns false, and does nothing, if no single kernel takes this length.
  [[nodiscard]] virtual bool run(const ExecutionSpace& space, const ItemList& items,
                                 Direction<R> direction) = 0;
};

template <class R>
CRUNCH_GPU_CODE std::unique_ptr<PooledFfts<R>> make_pooled_ffts(const ExecutionSpace& space,
                                                                Index table_bytes, const Machine& machine);

}  // namespace crunch
