#pragma once

#include <functional>

#include "base/layout/region.hpp"
#include "engine/stream/device.hpp"

namespace crunch::stream {

/// A dense array on the device that the host fills or empties. Pinning memory takes longer than reading it
/// from a file, so on a GPU a large one has only a small buffer on the host, and crosses the bus piece by
/// piece.
class BusBuffer {
 public:
  /// Is handed a region, and its elements on the host.
  using Transfer = std::function<void(const Region&, std::byte*)>;

  /// `is_divisible` says whether its reader or writer takes pieces as well as it takes the whole.
  BusBuffer(Index bytes, bool is_divisible);

  [[nodiscard]] std::byte* on_device() const { return whole_.device; }

  /// After `fill` and then `upload`, the device has `part`.
  void fill(const Device& device, const Region& part, Index element_bytes, const Transfer& read) const;
  void upload(const Device& device, Index bytes) const;

  /// After `download` and then `empty`, `write` has had the `part` that lies from the byte `offset` on.
  void download(const Device& device, Index bytes) const;
  void empty(const Device& device, Index offset, const Region& part, Index element_bytes,
             const Transfer& write) const;

 private:
  Mirrored whole_;
  /// Null unless it goes piece by piece. Then `whole_` has no side on the host. It has room for two pieces,
  /// so that one is read while the other is uploaded.
  std::byte* piece_ = nullptr;
};

}  // namespace crunch::stream
