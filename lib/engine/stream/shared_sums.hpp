#pragma once

#include "engine/stream/sink.hpp"
#include "engine/stream/steps.hpp"

namespace crunch::stream {

/// The sums of a pass, as several ranks share them. Rank r takes the terms from `borders[r]` to `borders[r +
/// 1]`, and leaves their pieces (core/sum_pieces.hpp) in a Sink. The last border comes before the last term:
/// whoever has an item then joins all its pieces, and goes on from there as a single process would.
class SharedSums {
 public:
  SharedSums(const Steps& steps, Shape borders) : sums_(steps.cut_sums()), borders_(std::move(borders)) {}

  /// For each sum, the array of its pieces: `[piece][item...][width]`, in double. Empty if the pass has
  /// something along its summed axis that can't be shared.
  [[nodiscard]] std::vector<Shape> piece_shapes() const;

  /// Call it before the kernels run on a `slab`. It has them send their pieces to `sink`, or if the slab is
  /// past the last border, take in all that are there.
  void prepare(const Device& device, const Region& slab, Sink& sink) const;

 private:
  [[nodiscard]] graph::Range blocks_of(const CutSum& sum, std::size_t share) const;

  /// The number of the first piece of a share.
  [[nodiscard]] Index pieces_before(const CutSum& sum, std::size_t share) const;

  /// Where a piece of the items of `slab` lies in the array of pieces.
  [[nodiscard]] static Region place_of(const CutSum& sum, const Region& slab, Index piece);

  void send(std::size_t sum, const Device& device, const Region& slab, Sink& sink) const;
  void join(std::size_t sum, const Device& device, const Region& slab, Sink& sink) const;

  std::vector<CutSum> sums_;
  Shape borders_;
};

}  // namespace crunch::stream
