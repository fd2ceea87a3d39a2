#include "buffers.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>

#include <array>

namespace crunch::python {
namespace {

constexpr std::array<Type, 13> known_types{{{.exact = Exact::boolean},
                                            {.exact = Exact::i8},
                                            {.exact = Exact::u8},
                                            {.exact = Exact::i16},
                                            {.exact = Exact::u16},
                                            {.exact = Exact::i32},
                                            {.exact = Exact::u32},
                                            {.exact = Exact::i64},
                                            {.exact = Exact::u64},
                                            all_types[0],
                                            all_types[1],
                                            all_types[2],
                                            all_types[3]}};

/// What NumPy and DLPack call the kind of a type.
struct TypeKind {
  char letter;
  const char* name;
  nb::dlpack::dtype_code code;
};

TypeKind kind_of(Type type) {
  using enum nb::dlpack::dtype_code;
  if (type.is_floating())
    return type.is_complex ? TypeKind{'c', "complex", Complex} : TypeKind{'f', "float", Float};
  if (type.is_boolean()) return {'b', "bool", Bool};
  return type.is_unsigned() ? TypeKind{'u', "uint", UInt} : TypeKind{'i', "int", Int};
}

nb::dlpack::dtype dlpack_type(Type type) {
  return {static_cast<std::uint8_t>(kind_of(type).code), static_cast<std::uint8_t>(8 * type.bytes()), 1};
}

template <class Matches>
Type find_type(const Matches& matches) {
  for (const Type type : known_types) {
    if (matches(type)) return type;
  }
  throw session::Error(session::Error::Cause::unsupported,
                       "only booleans, integers, and floats of single and double precision are supported");
}

template <class... Framework>
nb::object exported(const session::Buffer& buffer, int device_type, int device_number) {
  using Owner = std::shared_ptr<std::byte>;
  const nb::capsule owner(new Owner(buffer.data),
                          [](void* held) noexcept { delete static_cast<Owner*>(held); });
  const std::vector<std::size_t> shape(buffer.shape.begin(), buffer.shape.end());
  return nb::cast(
      nb::ndarray<Framework...>(buffer.data.get(), shape.size(), shape.data(), owner, buffer.strides.data(),
                                dlpack_type(buffer.type), device_type, device_number),
      nb::rv_policy::reference);
}

}  // namespace

std::string name_of(Type type) {
  return kind_of(type).name + (type.is_boolean() ? "" : std::to_string(8 * type.bytes()));
}

Type type_of(nb::handle dtype) {
  const auto letter = nb::cast<std::string>(dtype.attr("kind"));
  const auto bytes = nb::cast<Index>(dtype.attr("itemsize"));
  return find_type([&](Type type) { return kind_of(type).letter == letter[0] && type.bytes() == bytes; });
}

session::Buffer buffer_of(nb::handle array) {
  const auto held = std::make_shared<nb::ndarray<nb::ro>>(nb::cast<nb::ndarray<nb::ro>>(array, false));
  auto* const data = static_cast<std::byte*>(const_cast<void*>(held->data()));
  session::Buffer buffer{{held, data},
                         find_type([&](Type type) { return dlpack_type(type) == held->dtype(); }),
                         {held->shape_ptr(), held->shape_ptr() + held->ndim()},
                         {held->stride_ptr(), held->stride_ptr() + held->ndim()}};
  // CuPy divides a negative stride by the element's size as if it were unsigned.
  const Index width = buffer.type.bytes();
  for (Index& stride : buffer.strides)
    stride =
        static_cast<Index>(static_cast<std::uint64_t>(stride) * static_cast<std::uint64_t>(width)) / width;
  return buffer;
}

bool works_on_default_stream(nb::handle array, int device_type, int device_number) {
  // The start of DLPack's table of C functions, in its version 1.
  struct Exchange {
    std::uint32_t major_version;
    std::uint32_t minor_version;
    const void* earlier_version;
    void (*conversions[4])();
    int (*current_work_stream)(std::int32_t device_type, std::int32_t device_number, void** stream);
  };
  constexpr const char* capsule_name = "dlpack_exchange_api";
  const nb::object capsule = nb::getattr(array.type(), "__dlpack_c_exchange_api__", nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), capsule_name) == 0) return false;
  const auto* const exchange =
      static_cast<const Exchange*>(PyCapsule_GetPointer(capsule.ptr(), capsule_name));
  if (exchange->major_version != 1) return false;
  void* stream = nullptr;
  if (exchange->current_work_stream(device_type, device_number, &stream) != 0) throw nb::python_error();
  return stream == nullptr;
}

session::Buffer buffer_of_ndarray(nb::handle array) {
  const Type type = type_of(array.attr("dtype"));
  bool is_plain = nb::cast<bool>(array.attr("dtype").attr("isnative"));
  for (const nb::handle stride : array.attr("strides"))
    is_plain &= nb::cast<Index>(stride) % type.bytes() == 0;
  return buffer_of(is_plain ? nb::borrow(array) : array.attr("astype")(name_of(type), "C"));
}

nb::object ndarray_of(const session::Buffer& buffer) {
  return exported<nb::numpy>(buffer, nb::device::cpu::value, 0);
}

nb::object capsule_of(const session::Buffer& buffer, std::optional<int> card) {
  return exported<>(buffer, card ? nb::device::cuda::value : nb::device::cpu::value, card.value_or(0));
}

}  // namespace crunch::python
