#include "engine/stream/drain.hpp"

#include <algorithm>

namespace crunch::stream {

Drain::Drain(graph::ValueId value, graph::Binding binding, bool split)
    : value_(value), binding_(std::move(binding)), split_(split && binding_.type.is_complex) {}

Footprint Drain::footprint(const Shape& tile) const {
  const Index bytes = element_count(binding_.largest(tile)) * binding_.type.bytes();
  if (resident_ != nullptr) return {.between = bytes};
  return {bytes, split_ ? bytes : 0};
}

void Drain::allocate(const Shape& tile, int depth) {
  const Footprint bytes = footprint(tile);
  for (int slot = 0; slot < depth && resident_ == nullptr; ++slot)
    slots_.emplace_back(bytes.per_slab, !binding_.offsets);
  if (split_ || resident_ != nullptr) staged_ = Device::allocate(bytes.total(0));
}

std::byte* Drain::target(const Region& slab, int slot) const {
  // The parts of a mask's hits begin anywhere, and on a CPU a further copy costs more than that does.
  const bool begins_anywhere = !Device::is_gpu() && std::ranges::any_of(binding_.ties, &graph::Tie::runs);
  if (resident_ != nullptr)
    return resident_->place_of(binding_.part(slab), staged_, begins_anywhere ? 1 : Resident::usual_alignment);
  return split_ ? staged_ : slots_[slot].on_device();
}

void Drain::keep(const Device& device, const Region& slab) const {
  if (resident_ != nullptr) resident_->store(device, binding_.part(slab), target(slab, 0));
}

Census Drain::finish(const Device& device, const Region& slab, int slot) const {
  const Index count = binding_.part(slab).size();
  if (split_) split_parts(device.queue(), binding_.type, staged_, count, slots_[slot].on_device());
  return take_census(device.queue(), binding_.type, target(slab, slot), count);
}

void Drain::download(const Device& device, const Region& slab, int slot) const {
  if (resident_ != nullptr) return;
  slots_[slot].download(device, binding_.part(slab).size() * binding_.type.bytes());
}

void Drain::write(const Device& device, const Region& slab, int slot, Sink& sink) const {
  if (resident_ != nullptr) return;
  const Region part = binding_.part(slab);
  const Index element_bytes = (split_ ? binding_.type.real() : binding_.type).bytes();
  for (int plane = 0; plane < (split_ ? 2 : 1); ++plane) {
    slots_[slot].empty(device, plane * part.size() * element_bytes, part, element_bytes,
                       [&](const Region& piece, std::byte* in) { sink.write(value_, plane, piece, in); });
  }
}

void Drain::settle(const Region& slab, Sink& sink) const {
  if (resident_ == nullptr) sink.settle(value_, binding_.part(slab));
}

}  // namespace crunch::stream
