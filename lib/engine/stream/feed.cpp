#include "engine/stream/feed.hpp"

#include <algorithm>
#include <utility>

namespace crunch::stream {

Index stored_element_bytes(const Parts& parts) {
  Index bytes = 0;
  for (const Source* source : parts) bytes += source->element().bytes();
  return bytes;
}

Feed::Feed(Parts parts, graph::Binding binding)
    : parts_(std::move(parts)),
      binding_(std::move(binding)),
      needs_widening_(parts_[0]->element() != element_of(binding_.type) ||
                      !parts_[0]->unpacking().is_plain() || binding_.type.is_boolean()) {}

Footprint Feed::footprint(const Shape& tile) const {
  const Index elements = element_count(binding_.largest(tile));
  if (resident_ != nullptr) return {.between = elements * binding_.type.bytes()};
  return {elements * stored_element_bytes(parts_), needs_widening_ ? elements * binding_.type.bytes() : 0};
}

void Feed::allocate(const Shape& tile, int depth) {
  const Index elements = element_count(binding_.largest(tile));
  slots_.resize(resident_ != nullptr ? 0 : depth);
  for (Slot& slot : slots_) {
    for (const Source* source : parts_) {
      // Pieces would cut through chunks.
      slot.buffers.emplace_back(elements * source->element().bytes(),
                                source->decode_bytes() == 0 && !binding_.offsets);
    }
  }
  widened_bytes_ = elements * binding_.type.bytes();
  if (needs_widening_ && resident_ == nullptr) widened_ = Device::allocate(widened_bytes_);
}

void Feed::read(const Device& device, const Region& slab, int slot, sys::ThreadPool& pool) {
  if (resident_ != nullptr) return;
  Slot& mine = slots_[slot];
  const Region part = binding_.part(slab);
  mine.is_fresh = mine.holds != part && part.size() > 0;
  mine.holds = part;
  for (std::size_t i = 0; mine.is_fresh && i < mine.buffers.size(); ++i) {
    mine.buffers[i].fill(device, part, parts_[i]->element().bytes(),
                         [&](const Region& piece, std::byte* out) { parts_[i]->read(piece, out, pool); });
  }
}

void Feed::upload(const Device& device, int slot) const {
  if (resident_ != nullptr) return;
  const Slot& mine = slots_[slot];
  for (std::size_t i = 0; mine.is_fresh && mine.holds && i < mine.buffers.size(); ++i) {
    mine.buffers[i].upload(device, mine.holds->size() * parts_[i]->element().bytes());
  }
}

std::byte* Feed::deliver(const Device& device, const Region& slab, int slot) {
  const Region part = binding_.part(slab);
  const bool is_new = std::exchange(delivered_part_, part) != part;
  if (resident_ != nullptr) {
    if (widened_ == nullptr && resident_->needs_buffer_for(part)) widened_ = Device::allocate(widened_bytes_);
    return is_new ? resident_->load(device, part, widened_) : resident_->place_of(part, widened_);
  }
  gaps_ = 0;
  if (is_new && needs_widening_) widen(device, slab, part, slot);
  std::byte* const elements = needs_widening_ ? widened_ : slots_[slot].buffers[0].on_device();
  if (is_new && copy_ != nullptr) copy_->store(device, part, elements);
  return elements;
}

void Feed::widen(const Device& device, const Region& slab, const Region& part, int slot) {
  const std::vector<BusBuffer>& buffers = slots_[slot].buffers;
  const Type type = binding_.type;
  if (!type.is_floating()) {
    gaps_ = take_exactly(device.queue(), parts_[0]->unpacking(), buffers[0].on_device(), part.size(), type,
                         widened_, repeated(slab, part, 1));
    return;
  }
  if (type.parts() > std::ssize(parts_) * parts_[0]->element().parts()) {
    set_to_zero(device.queue(), widened_, part.size() * type.bytes());
  }
  for (Index i = 0; i < std::ssize(buffers); ++i) {
    const Unpacking unpacking = parts_[i]->unpacking();
    const Index numbers = parts_[i]->element().parts();
    const Index stored_per_element = numbers / unpacking.element.parts();
    gaps_ += stream::widen(device.queue(), unpacking, buffers[i].on_device(),
                           part.size() * stored_per_element, type, widened_ + i * type.real().bytes(),
                           type.parts() / numbers, repeated(slab, part, stored_per_element));
  }
}

Repeated Feed::repeated(const Region& slab, const Region& part, Index stored_per_element) const {
  Repeated repeated;
  auto stretch = repeated.fresh.begin();
  for (std::size_t axis = 0; axis < part.count.size() && stretch != repeated.fresh.end(); ++axis) {
    const graph::Tie& tie = binding_.ties[axis];
    if (tie.axis == graph::untied || tie.links.empty() || slab.start[tie.axis] == 0) continue;
    // A tie moves one way, so all earlier places together had one end of the part, or none of it.
    Region earlier = slab;
    earlier.count[tie.axis] = std::exchange(earlier.start[tie.axis], 0);
    const graph::Range had = tie.range(earlier, binding_.shape[axis]);
    const Index count = part.count[axis];
    const Index first = std::clamp<Index>(had.start - part.start[axis], 0, count);
    const Index end = std::clamp<Index>(had.start + had.count - part.start[axis], 0, count);
    if (first == end) continue;
    if (end - first == count) return {{{{.first = 0, .end = 0, .period = 2}}}};
    const Index stride = dense_strides(part.count)[axis] * stored_per_element;
    *stretch++ = {(first == 0 ? end : 0) * stride, (first == 0 ? count : first) * stride, count * stride};
  }
  return repeated;
}

Index Feed::new_gaps(const Region& slab) const {
  for (int axis = 0; axis < std::ssize(slab.start); ++axis) {
    if (slab.start[axis] != 0 && !binding_.runs_along(axis)) return 0;
  }
  return gaps_;
}

}  // namespace crunch::stream
