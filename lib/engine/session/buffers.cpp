#include "engine/session/buffers.hpp"

#include <cstring>

#include "base/sys/strided_copy.hpp"
#include "crunch/core/error.hpp"

namespace crunch::session {
namespace {

/// What Kokkos promises of an allocation, and so all that kernels may count on. A result that we have lent
/// has no more than 128, even on a GPU, since it follows Kokkos's header.
constexpr Index alignment = 64;

void copy_densely(const Buffer& from, const Region& region, std::byte* to) {
  const Index width = from.type.bytes();
  Shape strides = from.strides;
  for (Index& stride : strides) stride *= width;
  sys::strided_copy(from.data.get() + offset_of(region.start, strides), strides, to,
                    sys::byte_strides(region.count, width), region.count, width);
}

bool is_dense(const Buffer& array) {
  const Shape strides = dense_strides(array.shape);
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    if (array.shape[axis] > 1 && array.strides[axis] != strides[axis]) return false;
  }
  return true;
}

}  // namespace

std::string bytes_of(const Buffer& array) {
  std::string bytes(element_count(array.shape) * array.type.bytes(), '\0');
  copy_densely(array, whole(array.shape), reinterpret_cast<std::byte*>(bytes.data()));
  return bytes;
}

void copy_into(Stored& stored, const Buffer& array) {
  constexpr Index piece_bytes = 4 << 20;
  if (stored.bytes() == 0) return;
  if (stored.memory()) return copy_densely(array, whole(array.shape), stored.memory().get());
  const Partition pieces(whole(array.shape), run_tile(array.shape, piece_bytes / array.type.bytes()));
  std::vector<std::byte> piece(piece_bytes);
  for (Index i = 0; i < pieces.size(); ++i) {
    copy_densely(array, pieces[i], piece.data());
    stored.write(pieces[i], piece.data());
  }
}

std::string sample_of(const Buffer& array) {
  const Index count = std::min<Index>(element_count(array.shape), 1021);
  return bytes_of({array.data, array.type, {count}, {element_count(array.shape) / count}});
}

bool has_elements(const Stored& stored, const Buffer& array) {
  if (stored.memory() && !stored.is_on_gpu())
    return std::memcmp(stored.memory().get(), array.data.get(), stored.bytes()) == 0;
  std::vector<std::byte> piece(128 << 10);
  for (Index done = 0; done < stored.bytes(); done += std::ssize(piece)) {
    const Index bytes = std::min(std::ssize(piece), stored.bytes() - done);
    stored.copy_out(done, piece.data(), bytes);
    if (std::memcmp(piece.data(), array.data.get() + done, bytes) != 0) return false;
  }
  return true;
}

Buffer without_broadcast(Buffer array) {
  for (std::size_t axis = 0; axis < array.shape.size(); ++axis) {
    if (array.strides[axis] == 0) array.shape[axis] = std::min<Index>(array.shape[axis], 1);
  }
  return array;
}

bool suits_kernels(const Buffer& array) {
  return is_dense(array) && reinterpret_cast<std::uintptr_t>(array.data.get()) % alignment == 0;
}

Underlying underlying(const Buffer& array) {
  const auto address = static_cast<Index>(reinterpret_cast<std::intptr_t>(array.data.get()));
  const Index width = array.type.bytes();
  if (element_count(array.shape) == 0 || suits_kernels(array))
    return {array.data, array.shape, ops::View::of_all(array.shape)};
  if (address % width != 0) throw InputError("the array's elements are not aligned");
  Index first = 0;
  Index last = 0;
  for (std::size_t axis = 0; axis < array.shape.size(); ++axis)
    (array.strides[axis] < 0 ? first : last) += array.strides[axis] * (array.shape[axis] - 1);
  first -= (address + first * width) % alignment / width;
  Underlying run{
      {array.data, array.data.get() + first * width}, {last - first + 1}, {array.shape, {-first}, {}}};
  for (const Index stride : array.strides) run.view.steps.push_back({stride});
  return run;
}

}  // namespace crunch::session
