#include "crunch/h5/conventions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "crunch/h5/attributes.hpp"
#include "crunch/h5/library.hpp"

namespace crunch::h5 {
namespace {

/// Reads an attribute that holds one value. The library converts it to `type`.
void read_single(Id dataset, const char* name, Id type, void* value) {
  const Handle attribute(reading(H5Aopen(dataset, name, H5P_DEFAULT)));
  const Handle space(reading(H5Aget_space(attribute)));
  if (H5Sget_simple_extent_npoints(space) != 1 || H5Aread(attribute, type, value) < 0) {
    throw InputError(fmt::format("has a {} that is not one number of its kind; --raw ignores it", name));
  }
}

double number_attribute(Id dataset, const char* name, double otherwise) {
  if (has_attribute(dataset, name)) read_single(dataset, name, H5T_NATIVE_DOUBLE, &otherwise);
  return otherwise;
}

double first_part(const GapMark& mark, const Element& element) {
  return with_number(element, [&](auto number) {
    std::memcpy(&number, mark.stored, sizeof number);
    return static_cast<double>(value_of(number));
  });
}

GapMark declared_mark(Id dataset, const StoredType& type) {
  GapMark mark{.present = has_attribute(dataset, "_FillValue"), .replaced = true};
  if (!mark.present) return mark;
  read_single(dataset, "_FillValue", type.memory, mark.stored);
  // The library clamps a mark that the integers can't hold, and would make gaps of their extreme value.
  if (type.element.number != Number::floating && !type.element.is_complex) {
    mark.present = first_part(mark, type.element) == number_attribute(dataset, "_FillValue", 0);
  }
  return mark;
}

GapMark fill_mark(Id dataset, const StoredType& type) {
  GapMark mark;
  const Handle creation(reading(H5Dget_create_plist(dataset)));
  H5D_fill_value_t state{};
  reading(H5Pfill_value_defined(creation, &state));
  if (state != H5D_FILL_VALUE_USER_DEFINED) return mark;
  reading(H5Pget_fill_value(creation, type.memory, mark.stored));
  mark.present = std::any_of(mark.stored, mark.stored + type.element.bytes(),
                             [](std::byte byte) { return byte != std::byte{0}; });
  return mark;
}

}  // namespace

void require_values(Id dataset) {
  if (has_attribute(dataset, "MATLAB_empty")) {
    throw NotNumeric("is an empty MATLAB array: it holds a shape, not values");
  }
  if (text_attribute(dataset, "MATLAB_class") == "char") throw NotNumeric("holds MATLAB text, not numbers");
  if (has_attribute(dataset, "MATLAB_object_decode")) throw NotNumeric("holds a MATLAB object, not numbers");
  if (text_attribute(dataset, "NAME").starts_with("This is a netCDF dimension but not")) {
    throw NotNumeric("is a netCDF dimension without values");
  }
  if (H5Sget_simple_extent_type(Handle(reading(H5Dget_space(dataset)))) == H5S_NULL) {
    throw NotNumeric("has a null dataspace: it holds no values");
  }
}

bool is_from_matlab(Id dataset) { return has_attribute(dataset, "MATLAB_class"); }

bool is_marked_as_pairs(Id dataset) { return has_attribute(dataset, "__complex__"); }

Unpacking unpacking_of(Id dataset, const StoredType& type, const UnpackOptions& options) {
  Unpacking unpacking{.element = type.element};
  if (!options.raw) {
    unpacking.scale = number_attribute(dataset, "scale_factor", 1);
    unpacking.offset = number_attribute(dataset, "add_offset", 0);
    unpacking.marks[0] = declared_mark(dataset, type);
    if (type.element.number == Number::signed_integer && text_attribute(dataset, "_Unsigned") == "true") {
      unpacking.element.number = Number::unsigned_integer;
    }
  }
  unpacking.marks[1] = fill_mark(dataset, type);
  // netCDF sets both to one value.
  if (unpacking.marks[0].present &&
      std::ranges::equal(unpacking.marks[0].stored, unpacking.marks[1].stored)) {
    unpacking.marks[1].present = false;
  }
  for (GapMark& mark : unpacking.marks) {
    mark.replaced = mark.replaced || options.gaps != Gaps::by_convention;
    mark.replacement = options.gaps == Gaps::zero ? 0 : std::numeric_limits<double>::quiet_NaN();
  }
  return unpacking;
}

}  // namespace crunch::h5
