#include "engine/stream/bus_buffer.hpp"

#include <future>

#include "base/sys/stop.hpp"

namespace crunch::stream {
namespace {

constexpr Index staged_bytes = 32 << 20;

/// The pieces follow one another in the dense array.
Partition pieces_of(const Region& part, Index element_bytes) {
  return {part, run_tile(part.count, staged_bytes / element_bytes)};
}

}  // namespace

BusBuffer::BusBuffer(Index bytes, bool is_divisible) {
  if (Device::is_gpu() && is_divisible && bytes > 4 * staged_bytes) {
    whole_.device = Device::allocate(bytes);
    piece_ = Device::allocate_mirrored(2 * staged_bytes).host;
  } else {
    whole_ = Device::allocate_mirrored(bytes);
  }
}

void BusBuffer::fill(const Device& device, const Region& part, Index element_bytes,
                     const Transfer& read) const {
  if (piece_ == nullptr) return read(part, whole_.host);
  const Partition pieces = pieces_of(part, element_bytes);
  std::future<void> uploading;
  for (Index i = 0, offset = 0; i < pieces.size(); ++i) {
    sys::throw_if_stopped();
    const Index bytes = pieces[i].size() * element_bytes;
    const Mirrored piece{piece_ + i % 2 * staged_bytes, whole_.device + offset};
    read(pieces[i], piece.host);
    if (uploading.valid()) uploading.get();
    uploading = std::async(std::launch::async, [&device, piece, bytes] { device.upload(piece, bytes); });
    offset += bytes;
  }
  if (uploading.valid()) uploading.get();
}

void BusBuffer::upload(const Device& device, Index bytes) const {
  if (piece_ == nullptr) device.upload(whole_, bytes);
}

void BusBuffer::download(const Device& device, Index bytes) const {
  if (piece_ == nullptr) device.download(whole_, bytes);
}

void BusBuffer::empty(const Device& device, Index offset, const Region& part, Index element_bytes,
                      const Transfer& write) const {
  if (piece_ == nullptr) return write(part, whole_.host + offset);
  if (part.size() == 0) return;
  const Partition pieces = pieces_of(part, element_bytes);
  for (Index i = 0; i < pieces.size(); ++i) {
    const Index bytes = pieces[i].size() * element_bytes;
    device.download({piece_, whole_.device + offset}, bytes);
    write(pieces[i], piece_);
    offset += bytes;
  }
}

}  // namespace crunch::stream
