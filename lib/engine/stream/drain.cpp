#include "engine/stream/drain.hpp"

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
    slots_.push_back(Device::allocate_mirrored(bytes.per_slab));
  if (split_ || resident_ != nullptr) staged_ = Device::allocate(bytes.total(0));
}

std::byte* Drain::target(const Region& slab, int slot) const {
  if (resident_ != nullptr) return resident_->place_of(binding_.part(slab), staged_);
  return split_ ? staged_ : slots_[slot].device;
}

void Drain::keep(const Device& device, const Region& slab) const {
  if (resident_ != nullptr) resident_->store(device, binding_.part(slab), target(slab, 0));
}

Census Drain::finish(const Device& device, const Region& slab, int slot) const {
  const Index count = binding_.part(slab).size();
  if (split_) split_parts(device.queue(), binding_.type, staged_, count, slots_[slot].device);
  return take_census(device.queue(), binding_.type, target(slab, slot), count);
}

void Drain::download(const Device& device, const Region& slab, int slot) const {
  if (resident_ != nullptr) return;
  device.download(slots_[slot], binding_.part(slab).size() * binding_.type.bytes());
}

void Drain::write(const Region& slab, int slot, Sink& sink) const {
  if (resident_ != nullptr) return;
  const Region part = binding_.part(slab);
  sink.write(value_, 0, part, slots_[slot].host);
  if (split_) sink.write(value_, 1, part, slots_[slot].host + part.size() * binding_.type.real().bytes());
}

void Drain::settle(const Region& slab, Sink& sink) const {
  if (resident_ == nullptr) sink.settle(value_, binding_.part(slab));
}

}  // namespace crunch::stream
