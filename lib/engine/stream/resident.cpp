#include "engine/stream/resident.hpp"

#include <algorithm>
#include <cstdlib>

#include "engine/stream/convert.hpp"

namespace crunch::stream {

graph::Range Resident::span_of(const Region& part) const {
  const Shape strides = dense_strides(held_.count);
  return {offset_of(part.within(held_).start, strides),
          offset_of(unravel(part.size() - 1, part.count), strides) + 1};
}

std::byte* Resident::place_of(const Region& part, std::byte* buffer, Index alignment) const {
  if (part.size() == 0) return buffer;
  const auto [first, count] = span_of(part);
  const Index offset = first * type_.bytes();
  return count == part.size() && offset % alignment == 0 ? memory_.get() + offset : buffer;
}

std::byte* Resident::load(const Device& device, const Region& part, std::byte* buffer) const {
  std::byte* const place = place_of(part, buffer);
  if (place == buffer && part.size() > 0)
    copy_part(device.queue(), type_, memory_.get(), held_.count, part.within(held_), buffer);
  return place;
}

void Resident::store(const Device& device, const Region& part, std::byte* elements) {
  if (part.size() == 0) return;
  if (elements != place_of(part, nullptr, 1))
    paste_part(device.queue(), type_, elements, held_.count, part.within(held_), memory_.get());
  unsaved_ = unsaved_.around(span_of(part));
}

Index Resident::save(const Device& device, const sys::File& file, Index offset) {
  constexpr Index piece_bytes = 4 << 20;
  const Index bytes = unsaved_bytes();
  std::vector<std::byte> piece(std::min(bytes, piece_bytes));
  for (Index done = 0; done < bytes; done += piece_bytes) {
    const Index at = unsaved_.start * type_.bytes() + done;
    const Index count = std::min(piece_bytes, bytes - done);
    device.copy_out(piece.data(), memory_.get() + at, count);
    file.write(offset + at, piece.data(), count);
    file.start_write_back(offset + at, count);
  }
  unsaved_ = {};
  return bytes;
}

bool is_covered_by_slabs(const graph::Binding& operand) {
  const auto skips = [](const graph::Link& link) {
    return link.runs || std::abs(link.step) > link.last - link.first + 1;
  };
  return !operand.offsets && std::ranges::all_of(operand.ties, [&](const graph::Tie& tie) {
    return tie.axis == graph::untied || (std::ranges::count(operand.ties, tie.axis, &graph::Tie::axis) == 1 &&
                                         std::ranges::none_of(tie.links, skips));
  });
}

}  // namespace crunch::stream
