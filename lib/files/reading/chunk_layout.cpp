#include "files/reading/chunk_layout.hpp"

namespace crunch::h5 {
namespace {

Unsigned header_address(Id dataset) {
#if H5_VERSION_GE(1, 12, 0)
  H5O_info2_t info{};
  haddr_t address = 0;
  reading(H5Oget_info3(dataset, &info, H5O_INFO_BASIC));
  reading(H5VLnative_token_to_addr(dataset, info.token, &address));
  return address;
#else
  H5O_info_t info{};
  reading(H5Oget_info2(dataset, &info, H5O_INFO_BASIC));
  return info.addr;
#endif
}

/// The body of the data layout message in an object header of version 1 or 2 (IV.A.1).
Fields layout_message(const Image& image, Unsigned address) {
  constexpr Unsigned layout = 8;
  constexpr Unsigned continuation = 16;
  Fields prefix = image.read(address, 6);
  const bool is_old = prefix.next(5) % 256 == 1;
  const Unsigned flags = is_old ? 0 : prefix.next(1);
  // Version 2 may have four times and two limits for attributes before the size, and a number for each
  // message.
  const Unsigned size_at = is_old ? 8 : 6 + (flags & 32U ? 16 : 0) + (flags & 16U ? 4 : 0);
  const Unsigned size_bytes = is_old ? 4 : 1U << (flags & 3U);
  const Unsigned type_bytes = is_old ? 2 : 1;
  const Unsigned flag_bytes = is_old ? 4 : 1 + (flags & 4U ? 2 : 0);
  std::vector<std::pair<Unsigned, Unsigned>> blocks{
      {address + (is_old ? 16 : size_at + size_bytes),
       image.read(address + size_at, size_bytes).next(size_bytes)}};
  for (std::size_t i = 0;; ++i) {
    require_index(i < blocks.size());
    for (Fields block = image.read(blocks[i].first, blocks[i].second);
         block.left() >= type_bytes + 2 + flag_bytes;) {
      const Unsigned type = block.next(type_bytes);
      const Unsigned bytes = block.next(2);
      block.skip(flag_bytes);
      Fields body = block.part(bytes);
      if (type == layout) return body;
      if (type != continuation) continue;
      // In version 2, a further block has a signature before it and a checksum after it.
      const Unsigned frame = is_old ? 0 : 4;
      const Unsigned start = body.next(image.address_bytes) + frame;
      blocks.emplace_back(start, body.next(image.length_bytes) - 2 * frame);
    }
  }
}

/// The arrays number the chunks of the largest shape in row-major order, but with the unlimited axis first.
Shape entry_steps(const Dataset& dataset) {
  const Shape& chunk = dataset.storage.chunk;
  Extents largest(chunk.size());
  reading(H5Sget_simple_extent_dims(Handle(reading(H5Dget_space(dataset.id))), nullptr, largest.data()));
  Shape steps(chunk.size());
  Index step = 1;
  for (auto axis = std::ssize(chunk) - 1; axis >= 0; --axis) {
    if (largest[axis] == H5S_UNLIMITED) continue;
    steps[axis] = step;
    step = saturated_product({step, ceil_div(static_cast<Index>(largest[axis]), chunk[axis])});
  }
  for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
    if (largest[axis] == H5S_UNLIMITED) steps[axis] = step;
  }
  return steps;
}

}  // namespace

// The fields are those of the data layout message (IV.A.2.i).
ChunkLayout::ChunkLayout(const Dataset& dataset, const Image& image) {
  Fields message = layout_message(image, header_address(dataset.id));
  ChunkIndex found{
      .base = image.base(), .address_bytes = image.address_bytes, .length_bytes = image.length_bytes};
  const auto read_chunk = [&](std::size_t width) {
    while (chunk.size() <= dataset.storage.shape.size()) chunk.push_back(message.next(width));
  };
  const Unsigned version = message.next(1);
  if (version < 4) {
    message.skip(version < 3 ? 7 : 2);
    found.root = message.next(image.address_bytes);
    read_chunk(4);
  } else {
    constexpr Unsigned fixed_array = 3;
    constexpr Unsigned extensible_array = 4;
    message.skip(3);
    read_chunk(message.next(1));
    const Unsigned kind = message.next(1);
    if (kind != fixed_array && kind != extensible_array) return;
    found.kind = kind == fixed_array ? ChunkIndex::Kind::fixed_array : ChunkIndex::Kind::extensible_array;
    message.skip(kind == fixed_array ? 1 : 5);
    found.root = message.next(image.address_bytes);
    found.steps = entry_steps(dataset);
    found.chunk_bytes = saturated_product(Shape(chunk.begin(), chunk.end()));
  }
  if (!image.is_undefined(found.root)) index = std::move(found);
}

}  // namespace crunch::h5
