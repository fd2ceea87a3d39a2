#include "files/hdf5/stored_type.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <optional>
#include <span>

#include "files/hdf5/library.hpp"

namespace crunch::h5 {
namespace {

Handle copy(Id type) { return Handle(reading(H5Tcopy(type))); }

Handle pair_type(Id part, const std::string& real, const std::string& imaginary) {
  Handle type(reading(H5Tcreate(H5T_COMPOUND, 2 * H5Tget_size(part))));
  reading(H5Tinsert(type, real.c_str(), 0, part));
  reading(H5Tinsert(type, imaginary.c_str(), H5Tget_size(part), part));
  return type;
}

std::vector<std::string> member_names(Id type) {
  std::vector<std::string> names;
  for (int i = 0; H5Tget_class(type) == H5T_COMPOUND && i < H5Tget_nmembers(type); ++i) {
    char* name = H5Tget_member_name(type, i);
    names.emplace_back(name != nullptr ? name : "");
    H5free_memory(name);
  }
  return names;
}

std::string member_list(Id type) {
  std::string list;
  for (const auto& name : member_names(type)) list += (list.empty() ? "" : ", ") + name;
  return "{" + list + "}";
}

/// Which of two members is the real part, if they are named as the parts of a complex number.
std::optional<int> real_member(std::vector<std::string> names) {
  if (names.size() != 2) return std::nullopt;
  for (auto& name : names) {
    for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  constexpr std::array<std::array<std::string_view, 2>, 4> conventions{
      {{"r", "i"}, {"re", "im"}, {"real", "imag"}, {"real", "imaginary"}}};
  for (const auto& convention : conventions) {
    for (const int real : {0, 1}) {
      if (names[real] == convention[0] && names[1 - real] == convention[1]) return real;
    }
  }
  return std::nullopt;
}

Handle native_integer(const Element& element) {
  const std::array integers{H5T_NATIVE_UINT8, H5T_NATIVE_UINT16, H5T_NATIVE_UINT32, H5T_NATIVE_UINT64};
  Handle type = copy(integers[std::countr_zero(static_cast<std::size_t>(element.width))]);
  if (element.number == Number::signed_integer) H5Tset_sign(type, H5T_SGN_2);
  return type;
}

std::optional<StoredType> integer_type(Id type) {
  if (H5Tget_size(type) > 8) return std::nullopt;
  const std::size_t width = std::bit_ceil(H5Tget_size(type));
  const bool is_bits = H5Tget_class(type) == H5T_BITFIELD;
  const bool is_signed = !is_bits && H5Tget_sign(type) == H5T_SGN_2;
  const Element element{is_signed ? Number::signed_integer : Number::unsigned_integer,
                        static_cast<Index>(width)};
  const std::array bits{H5T_NATIVE_B8, H5T_NATIVE_B16, H5T_NATIVE_B32, H5T_NATIVE_B64};
  return StoredType{element, is_bits ? copy(bits[std::countr_zero(width)]) : native_integer(element)};
}

StoredType nearest_floating(Id type) {
  const bool is_half = H5Tget_size(type) == 2 && H5Tget_ebias(type) == 15;
  const Index narrow = is_half ? 2 : 4;
  const Index width = H5Tget_size(type) > 4 ? 8 : narrow;
  return {{Number::floating, width}, floating_type(width)};
}

std::optional<StoredType> enum_type(Id type) {
  const auto has_member = [&](const char* name, std::int8_t wanted) {
    std::int8_t value = -1;
    return H5Tenum_valueof(type, name, &value) >= 0 && value == wanted;
  };
  const bool is_boolean =
      H5Tget_size(type) == 1 && H5Tget_nmembers(type) == 2 && has_member("FALSE", 0) && has_member("TRUE", 1);
  if (!is_boolean) return integer_type(Handle(reading(H5Tget_super(type))));
  // Read as the enum that it is, a mask needs no conversion by the library.
  return StoredType{.element = element_of(dtype::boolean), .memory = copy(type), .is_boolean = true};
}

std::optional<StoredType> real_type(Id type) {
  switch (H5Tget_class(type)) {
    case H5T_INTEGER:
    case H5T_BITFIELD:
      return integer_type(type);
    case H5T_ENUM:
      return enum_type(type);
    case H5T_FLOAT:
      return nearest_floating(type);
    default:
      return std::nullopt;
  }
}

std::optional<StoredType> complex_type(Id type) {
#if H5_VERSION_GE(2, 0, 0)
  if (H5Tget_class(type) == H5T_COMPLEX) {
    const StoredType part = nearest_floating(Handle(reading(H5Tget_super(type))));
    return StoredType{{Number::floating, part.element.width, true}, Handle(H5Tcomplex_create(part.memory))};
  }
#endif
  const auto names = member_names(type);
  const auto real = real_member(names);
  if (!real) return std::nullopt;
  auto part = real_type(Handle(reading(H5Tget_member_type(type, 0))));
  const auto other = real_type(Handle(reading(H5Tget_member_type(type, 1))));
  if (!part || !other) return std::nullopt;
  if (part->element != other->element) part = nearest_floating(H5T_NATIVE_DOUBLE);
  // The library matches members by name, and leaves the buffer untouched where none matches.
  return StoredType{{part->element.number, part->element.width, true},
                    pair_type(part->memory, names[*real], names[1 - *real])};
}

std::optional<StoredType> numeric_type(Id type) {
  auto real = real_type(type);
  return real ? std::move(real) : complex_type(type);
}

Shape array_shape(Id type) {
  Extents shape(reading(H5Tget_array_ndims(type)));
  reading(H5Tget_array_dims2(type, shape.data()));
  return {shape.begin(), shape.end()};
}

using Members = std::span<const std::string>;

/// `within` is the member that has this type, or empty.
StoredType descend(Id type, Members members, const std::string& within);

StoredType array_type(Id type, Members members, const std::string& within) {
  StoredType array = descend(Handle(reading(H5Tget_super(type))), members, within);
  const Shape shape = array_shape(type);
  array.memory = Handle(reading(H5Tarray_create2(array.memory, shape.size(), extents(shape).data())));
  array.inner.insert(array.inner.begin(), shape.begin(), shape.end());
  return array;
}

StoredType member_type(Id type, Members members) {
  const std::string& name = members.front();
  if (H5Tget_class(type) != H5T_COMPOUND) {
    throw InputError(fmt::format("holds {}, which has no fields for --field", describe_type(type)));
  }
  const int member = H5Tget_member_index(type, name.c_str());
  if (member < 0) {
    throw InputError(fmt::format("has no field '{}'; its fields are {}", name, member_list(type)));
  }
  StoredType inner = descend(Handle(reading(H5Tget_member_type(type, member))), members.subspan(1), name);
  Handle record(reading(H5Tcreate(H5T_COMPOUND, inner.bytes())));
  reading(H5Tinsert(record, name.c_str(), 0, inner.memory));
  inner.memory = std::move(record);
  return inner;
}

StoredType descend(Id type, Members members, const std::string& within) {
  if (H5Tget_class(type) == H5T_ARRAY) return array_type(type, members, within);
  if (!members.empty()) return member_type(type, members);
  if (auto number = numeric_type(type)) return std::move(*number);
  if (!within.empty()) {
    throw NotNumeric(fmt::format("has {} in field '{}', not numbers", describe_type(type), within));
  }
  if (H5Tget_class(type) == H5T_COMPOUND) {
    throw NotNumeric(
        fmt::format("holds compound records {} that are not complex numbers; choose a member with --field",
                    member_list(type)));
  }
  throw NotNumeric(fmt::format("holds {}, not numbers", describe_type(type)));
}

std::string describe_number(Id type, const Element& element) {
  const char* order = H5Tget_order(type) == H5T_ORDER_BE && element.width > 1 ? "big-endian " : "";
  const bool is_floating = element.number == Number::floating;
  if (is_floating && element.width >= 4 && element.is_complex) {
    return fmt::format("{}c{}", order, 16 * element.width);
  }
  const char* integer = element.number == Number::signed_integer ? "i" : "u";
  const Index bytes = element.is_complex ? element.width : static_cast<Index>(H5Tget_size(type));
  return fmt::format("{}{}{}{}", order, element.is_complex ? "complex " : "", is_floating ? "f" : integer,
                     8 * bytes);
}

}  // namespace

std::string spelling_of(Id type) {
  std::size_t bytes = 0;
  reading(H5Tencode(type, nullptr, &bytes));
  std::string encoded(bytes, '\0');
  reading(H5Tencode(type, encoded.data(), &bytes));
  return encoded;
}

StoredType stored_type(Id file_type, const std::vector<std::string>& members) {
  return descend(file_type, members, "");
}

bool points_elsewhere(Id type) {
  switch (H5Tget_class(type)) {
    case H5T_VLEN:
    case H5T_REFERENCE:
      return true;
    case H5T_STRING:
      return H5Tis_variable_str(type) > 0;
    case H5T_ARRAY:
      return points_elsewhere(Handle(reading(H5Tget_super(type))));
    case H5T_COMPOUND:
      for (int i = 0; i < H5Tget_nmembers(type); ++i) {
        if (points_elsewhere(Handle(reading(H5Tget_member_type(type, i))))) return true;
      }
      return false;
    default:
      return false;
  }
}

Handle floating_type(std::size_t width) {
  Handle type = copy(width == 8 ? H5T_NATIVE_DOUBLE : H5T_NATIVE_FLOAT);
  if (width == 2) {
    H5Tset_fields(type, 15, 10, 5, 0, 10);
    H5Tset_size(type, 2);
    H5Tset_ebias(type, 15);
  }
  return type;
}

Handle result_type(Type type) {
  if (type.is_integer()) return native_integer(element_of(type));
  if (type.is_boolean()) {
    Handle truth(H5Tenum_create(H5T_NATIVE_INT8));
    for (const std::int8_t value : {0, 1}) H5Tenum_insert(truth, value == 0 ? "FALSE" : "TRUE", &value);
    return truth;
  }
  const Id part = type.is_double ? H5T_NATIVE_DOUBLE : H5T_NATIVE_FLOAT;
  return type.is_complex ? pair_type(part, "r", "i") : copy(part);
}

std::string describe_type(Id file_type) {
  if (const auto type = numeric_type(file_type))
    return type->is_boolean ? "bool" : describe_number(file_type, type->element);
  switch (H5Tget_class(file_type)) {
    case H5T_STRING:
      return "text";
    case H5T_COMPOUND:
      return "compound records";
    case H5T_VLEN:
      return "variable-length " + describe_type(Handle(reading(H5Tget_super(file_type))));
    case H5T_ARRAY:
      return fmt::format("{} arrays of {}", to_string(array_shape(file_type)),
                         describe_type(Handle(reading(H5Tget_super(file_type)))));
    case H5T_REFERENCE:
      return "references";
    default:
      return "opaque bytes";
  }
}

}  // namespace crunch::h5
