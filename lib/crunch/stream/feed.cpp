#include "crunch/stream/feed.hpp"

namespace crunch::stream {

Feed::Feed(Input input, Operand operand)
    : input_(std::move(input)),
      operand_(std::move(operand)),
      needs_widening_(input_.sources[0]->element() != element_of(operand_.type) ||
                      !input_.sources[0]->unpacking().is_plain()) {}

Index Feed::stored_bytes(const Region& slab) const {
  Index element_bytes = 0;
  for (const h5::Source* source : input_.sources) element_bytes += source->element().bytes();
  return operand_.part(slab).size() * element_bytes;
}

Footprint Feed::footprint(const Region& slab) const {
  return {stored_bytes(slab), needs_widening_ ? operand_.part(slab).size() * operand_.type.bytes() : 0};
}

void Feed::allocate(const Region& largest, int depth) {
  slots_.resize(depth);
  for (Slot& slot : slots_) {
    for (const h5::Source* source : input_.sources) {
      slot.buffers.push_back(
          Device::allocate_mirrored(operand_.part(largest).size() * source->element().bytes()));
    }
  }
  if (needs_widening_) widened_ = Device::allocate(footprint(largest).shared);
}

void Feed::read(const Region& slab, int slot, sys::ThreadPool& pool) {
  Slot& mine = slots_[slot];
  const Region part = operand_.part(slab);
  mine.is_fresh = mine.holds != part;
  mine.holds = part;
  for (std::size_t i = 0; mine.is_fresh && i < mine.buffers.size(); ++i) {
    input_.sources[i]->read(part, mine.buffers[i].host, pool);
  }
}

void Feed::upload(const Device& device, int slot) const {
  const Slot& mine = slots_[slot];
  for (std::size_t i = 0; mine.is_fresh && mine.holds && i < mine.buffers.size(); ++i) {
    device.upload(mine.buffers[i], mine.holds->size() * input_.sources[i]->element().bytes());
  }
}

Array Feed::widen(const Device& device, const Region& slab, int slot) {
  const Region part = operand_.part(slab);
  const std::vector<Mirrored>& buffers = slots_[slot].buffers;
  if (!needs_widening_) return {buffers[0].device, part.count};
  if (widened_part_ == part) return {widened_, part.count};

  widened_part_ = part;
  gaps_ = 0;
  const Type type = operand_.type;
  if (type.is_complex && !input_.is_complex()) {
    set_to_zero(device.queue(), widened_, part.size() * type.bytes());
  }
  for (Index i = 0; i < std::ssize(buffers); ++i) {
    const h5::Source& source = *input_.sources[i];
    const Index parts = source.element().parts();
    const Index stored_per_element = parts / source.unpacking().element.parts();
    gaps_ += stream::widen(device.queue(), source.unpacking(), buffers[i].device,
                           part.size() * stored_per_element, type, widened_ + i * type.real().bytes(),
                           type.parts() / parts, repeated(part, stored_per_element));
  }
  return {widened_, part.count};
}

Repeated Feed::repeated(const Region& part, Index stored_per_element) const {
  if (!operand_.segments || part.start[operand_.segments->axis] == 0) return {};
  const int axis = operand_.segments->axis;
  const Index stride = dense_strides(part.count)[axis] * stored_per_element;
  return {operand_.segments->overlap * stride, part.count[axis] * stride};
}

Index Feed::new_gaps(const Region& slab) const {
  for (int axis = 0; axis < std::ssize(slab.start); ++axis) {
    if (slab.start[axis] != 0 && !operand_.runs_along(axis)) return 0;
  }
  return gaps_;
}

}  // namespace crunch::stream
