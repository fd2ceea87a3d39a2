#include "files/hdf5/extraction.hpp"

#include <cstdint>
#include <cstring>

#include "base/sys/strided_copy.hpp"
#include "files/codecs/vectorised.hpp"
#include "files/hdf5/library.hpp"

namespace crunch::h5 {
namespace {

Index type_bytes(Id type) { return static_cast<Index>(H5Tget_size(type)); }

Handle base_type(Id type) { return Handle(reading(H5Tget_super(type))); }

/// The shape of an array type.
Extents array_extents(Id type) {
  Extents shape(reading(H5Tget_array_ndims(type)));
  reading(H5Tget_array_dims2(type, shape.data()));
  return shape;
}

bool differs_only_in_order(Id from, Id to) {
  const H5T_class_t kind = H5Tget_class(to);
  if (kind != H5Tget_class(from) || (kind != H5T_INTEGER && kind != H5T_FLOAT && kind != H5T_BITFIELD))
    return false;
  const Handle swapped(reading(H5Tcopy(to)));
  reading(H5Tset_order(swapped, H5Tget_order(to) == H5T_ORDER_LE ? H5T_ORDER_BE : H5T_ORDER_LE));
  return H5Tequal(from, swapped) > 0;
}

std::uint16_t reversed(std::uint16_t number) { return __builtin_bswap16(number); }
std::uint32_t reversed(std::uint32_t number) { return __builtin_bswap32(number); }
std::uint64_t reversed(std::uint64_t number) { return __builtin_bswap64(number); }

template <class Number>
void copy_reversed(const std::byte* __restrict from, std::byte* __restrict to, Index bytes) {
  for (Index at = 0; at < bytes; at += sizeof(Number)) {
    Number number = 0;
    std::memcpy(&number, from + at, sizeof number);
    number = reversed(number);
    std::memcpy(to + at, &number, sizeof number);
  }
}

/// `count` runs of `bytes`, in numbers of `width` bytes.
CRUNCH_ALSO_FOR_AVX2 void copy_swapped(const std::byte* from, Index from_stride, std::byte* to,
                                       Index to_stride, Index count, Index bytes, Index width) {
  for (Index i = 0; i < count; ++i, from += from_stride, to += to_stride) {
    if (width == 2) copy_reversed<std::uint16_t>(from, to, bytes);
    if (width == 4) copy_reversed<std::uint32_t>(from, to, bytes);
    if (width == 8) copy_reversed<std::uint64_t>(from, to, bytes);
  }
}

}  // namespace

std::optional<Extraction> Extraction::of(Id file_type, const StoredType& type) {
  auto runs = points_elsewhere(file_type) ? std::nullopt : runs_between(file_type, type.memory);
  if (!runs) return std::nullopt;
  Extraction extraction;
  extraction.runs_ = std::move(*runs);
  extraction.stored_bytes_ = type_bytes(file_type);
  extraction.read_bytes_ = type.bytes();
  return extraction;
}

std::optional<Extraction::Runs> Extraction::runs_between(Id from, Id to) {
  if (H5Tequal(from, to) > 0) return Runs{{.bytes = type_bytes(to)}};
  if (differs_only_in_order(from, to)) return Runs{{.bytes = type_bytes(to), .swapped = type_bytes(to)}};
  const auto are = [&](H5T_class_t stored, H5T_class_t read) {
    return H5Tget_class(from) == stored && H5Tget_class(to) == read;
  };
  if (are(H5T_ENUM, H5T_INTEGER)) return runs_between(base_type(from), to);
  if (are(H5T_COMPOUND, H5T_COMPOUND)) return runs_of_members(from, to);
  if (are(H5T_ARRAY, H5T_ARRAY)) return runs_of_array(from, to);
  return std::nullopt;
}

std::optional<Extraction::Runs> Extraction::runs_of_members(Id from, Id to) {
  Runs runs;
  for (int member = 0; member < H5Tget_nmembers(to); ++member) {
    char* name = H5Tget_member_name(to, member);
    const int stored = H5Tget_member_index(from, name);
    H5free_memory(name);
    if (stored < 0) return std::nullopt;
    const Handle stored_type(reading(H5Tget_member_type(from, stored)));
    const auto place = static_cast<Index>(H5Tget_member_offset(from, stored));
    if (place + type_bytes(stored_type) > type_bytes(from))
      throw InputError("is corrupt: a member lies outside its record");
    const auto inner = runs_between(stored_type, Handle(reading(H5Tget_member_type(to, member))));
    if (!inner) return std::nullopt;
    append(runs, *inner, place, static_cast<Index>(H5Tget_member_offset(to, member)));
  }
  return runs;
}

std::optional<Extraction::Runs> Extraction::runs_of_array(Id from, Id to) {
  const Index from_step = type_bytes(base_type(from));
  const Index to_step = type_bytes(base_type(to));
  const Index count = type_bytes(to) / to_step;
  if (array_extents(from) != array_extents(to) || count * from_step != type_bytes(from)) return std::nullopt;
  const auto inner = runs_between(base_type(from), base_type(to));
  if (!inner) return std::nullopt;
  Runs runs;
  for (Index i = 0; i < count; ++i) append(runs, *inner, i * from_step, i * to_step);
  return runs;
}

void Extraction::append(Runs& runs, const Runs& inner, Index from, Index to) {
  for (Run run : inner) {
    run.from += from;
    run.to += to;
    Run* const last = runs.empty() ? nullptr : &runs.back();
    if (last != nullptr && last->swapped == run.swapped && last->from + last->bytes == run.from &&
        last->to + last->bytes == run.to) {
      last->bytes += run.bytes;
    } else {
      runs.push_back(run);
    }
  }
}

void Extraction::apply(const std::byte* stored, std::byte* out, Index elements) const {
  const Index count = is_one_run() ? 1 : elements;
  for (const Run& run : runs_) {
    const Index bytes = is_one_run() ? elements * run.bytes : run.bytes;
    if (run.swapped == 1) {
      sys::strided_copy(stored + run.from, {stored_bytes_}, out + run.to, {read_bytes_}, {count}, bytes);
    } else {
      copy_swapped(stored + run.from, stored_bytes_, out + run.to, read_bytes_, count, bytes, run.swapped);
    }
  }
}

}  // namespace crunch::h5
