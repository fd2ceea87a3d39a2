#include "crunch/stream/drain.hpp"

#include "crunch/stream/convert.hpp"

namespace crunch::stream {

Drain::Drain(Operand operand, const Region& shard, bool split)
    : operand_(std::move(operand)),
      stored_(operand_.part(shard)),
      split_(split && operand_.type.is_complex) {}

Footprint Drain::footprint(const Region& slab) const {
  const Index bytes = operand_.part(slab).size() * operand_.type.bytes();
  return {bytes, split_ ? bytes : 0};
}

void Drain::allocate(const Region& largest, int depth) {
  const Footprint bytes = footprint(largest);
  for (int slot = 0; slot < depth; ++slot) slots_.push_back(Device::allocate_mirrored(bytes.per_slab));
  if (split_) interleaved_ = Device::allocate(bytes.shared);
}

void Drain::attach(const sys::File& file, std::span<const Index> offsets) {
  for (const Index offset : offsets) {
    datasets_.emplace_back(file, offset, stored_.count, operand_.type.bytes() / datasets());
  }
}

Array Drain::target(const Region& slab, int slot) const {
  return {split_ ? interleaved_ : slots_[slot].device, operand_.part(slab).count};
}

Index Drain::finish(const Device& device, const Region& slab, int slot) const {
  const Index count = operand_.part(slab).size();
  if (split_) split_parts(device.queue(), operand_.type, interleaved_, count, slots_[slot].device);
  return take_census(device.queue(), operand_.type, split_ ? interleaved_ : slots_[slot].device, count)
      .non_finite;
}

void Drain::download(const Device& device, const Region& slab, int slot) const {
  device.download(slots_[slot], footprint(slab).per_slab);
}

Region Drain::place(const Region& slab) const { return operand_.part(slab).within(stored_); }

void Drain::write(const Region& slab, int slot) const {
  const Index bytes = footprint(slab).per_slab / datasets();
  for (int i = 0; i < datasets(); ++i) datasets_[i].write(place(slab), slots_[slot].host + i * bytes);
}

std::vector<sys::ByteRange> Drain::settled(const Region& slab) const {
  std::vector<sys::ByteRange> ranges;
  for (const sys::FileArray& dataset : datasets_) {
    if (const auto range = dataset.settled(place(slab))) ranges.push_back(*range);
  }
  return ranges;
}

}  // namespace crunch::stream
