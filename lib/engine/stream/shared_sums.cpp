#include "engine/stream/shared_sums.hpp"

#include <algorithm>

#include "base/sys/stop.hpp"

namespace crunch::stream {

std::vector<Shape> SharedSums::piece_shapes() const {
  std::vector<Shape> shapes;
  for (const CutSum& sum : sums_) {
    if (sum.kernel->piece_width() == 0) return {};
    Shape& shape = shapes.emplace_back(sum.grid->batch);
    shape.insert(shape.begin(), pieces_before(sum, borders_.size() - 1));
    shape.push_back(sum.kernel->piece_width());
  }
  return shapes;
}

graph::Range SharedSums::blocks_of(const CutSum& sum, std::size_t share) const {
  const Index block = sum.grid->sum.block;
  return {borders_[share] / block, (borders_[share + 1] - borders_[share]) / block};
}

Index SharedSums::pieces_before(const CutSum& sum, std::size_t share) const {
  Index pieces = 0;
  for (std::size_t earlier = 0; earlier < share; ++earlier) {
    const auto [start, count] = blocks_of(sum, earlier);
    pieces += std::ssize(sum_pieces(start, start + count));
  }
  return pieces;
}

Region SharedSums::place_of(const CutSum& sum, const Region& slab, Index piece) {
  Region place = sum.place->part(slab);
  place.start.back() = 0;
  place.count.back() = sum.kernel->piece_width();
  place.start.insert(place.start.begin(), piece);
  place.count.insert(place.count.begin(), 1);
  return place;
}

void SharedSums::prepare(const Device& device, const Region& slab, Sink& sink) const {
  for (std::size_t sum = 0; sum < sums_.size() && !borders_.empty(); ++sum) {
    if (sums_[sum].place->part(slab).size() == 0) continue;
    slab.start.back() < borders_.back() ? send(sum, device, slab, sink) : join(sum, device, slab, sink);
  }
}

void SharedSums::send(std::size_t sum, const Device& device, const Region& slab, Sink& sink) const {
  const CutSum& own = sums_[sum];
  const auto share = std::ranges::upper_bound(borders_, slab.start.back()) - borders_.begin() - 1;
  const Index first = pieces_before(own, share);
  own.kernel->share(blocks_of(own, share), [=, &device, &sink](Index piece, const double* sums) {
    const Region place = place_of(own, slab, first + piece);
    std::vector<std::byte> bytes(place.size() * sizeof(double));
    device.copy_out(bytes.data(), reinterpret_cast<const std::byte*>(sums), std::ssize(bytes));
    sink.write_piece(sum, place, bytes.data());
  });
}

void SharedSums::join(std::size_t sum, const Device& device, const Region& slab, Sink& sink) const {
  const CutSum& own = sums_[sum];
  std::vector<std::byte> bytes(place_of(own, slab, 0).size() * sizeof(double));
  for (std::size_t share = 0; share + 1 < borders_.size(); ++share) {
    const auto receive = [&, first = pieces_before(own, share)](Index piece, double* sums) {
      sys::throw_if_stopped();
      sink.read_piece(sum, place_of(own, slab, first + piece), bytes.data());
      device.copy_in(reinterpret_cast<std::byte*>(sums), bytes.data(), std::ssize(bytes));
    };
    own.kernel->join(device.queue(), graph::items_in(own.place->part(slab)), blocks_of(own, share), receive);
  }
}

}  // namespace crunch::stream
