#pragma once

#include <functional>
#include <map>

#include "crunch/fft/lines.hpp"
#include "crunch/ragged/kernel.hpp"

namespace crunch {

/// Transforms complex items straight from their blocks, with a plan for each length.
///
/// A batch may have a thousand lengths and little data of each, so planning is most of the work. The plans'
/// tables therefore share one buffer, and a new plan costs one small copy and no allocation.
template <class R>
class PooledFfts {
 public:
  /// The tables that all lengths share.
  static constexpr Index shared_bytes = Index{1} << 20;
  /// Those of any one length fit this.
  static constexpr Index min_table_bytes = 5 * 4096 * sizeof(Complex<R>);

  PooledFfts(const ExecutionSpace& space, Index table_bytes, const Machine& machine);
  PooledFfts(const PooledFfts&) = delete;
  PooledFfts& operator=(const PooledFfts&) = delete;

  /// Returns false, and does nothing, if no single kernel takes this length.
  [[nodiscard]] bool run(const ExecutionSpace& space, const ItemList& items, Direction<R> direction);

 private:
  using Launcher = std::function<void(const ExecutionSpace&, const ItemList&, Direction<R>)>;
  /// Makes the launchers of the lengths that Bluestein pads to one size.
  using Family = std::function<Launcher(const ExecutionSpace&, int)>;

  [[nodiscard]] Launcher plan(const ExecutionSpace& space, Index length);
  [[nodiscard]] Launcher mixed(const ExecutionSpace& space, int length);
  template <int H>
  [[nodiscard]] Launcher bluestein(const ExecutionSpace& space, int length);

  /// Copies a table to the device. If the buffer is full, all plans are forgotten first.
  [[nodiscard]] Complex<R>* place(const ExecutionSpace& space, const std::vector<Complex<R>>& table);

  Machine machine_;
  Buffer<Complex<R>> tables_;
  Index used_ = 0;
  std::map<Index, Launcher> launchers_;
  std::map<int, Family> families_;
};

}  // namespace crunch
