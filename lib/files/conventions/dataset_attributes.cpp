#include "files/conventions/dataset_attributes.hpp"

#include <fmt/core.h>

#include "files/conventions/netcdf.hpp"
#include "files/hdf5/attributes.hpp"
#include "files/hdf5/library.hpp"

namespace crunch::h5 {

namespace {

Numbers numbers_spelt_in(const std::vector<std::string>& texts) {
  Numbers numbers{{}, {Number::signed_integer, 8}};
  for (const std::string& text : texts) {
    if (text.find_first_of(".eE") != std::string::npos) numbers.element.number = Number::floating;
    for (std::size_t at = 0; (at = text.find_first_not_of(" ,;[]()", at)) != std::string::npos;) {
      char* rest = nullptr;
      numbers.values.push_back(std::strtold(&text[at], &rest));
      if (rest == &text[at]) return {};
      at = rest - text.data();
    }
  }
  return numbers;
}

}  // namespace

void require_values(Id dataset) {
  if (has_attribute(dataset, "MATLAB_empty")) {
    throw NotNumeric("is an empty MATLAB array: it holds a shape, not values");
  }
  if (text_attribute(dataset, "MATLAB_class") == "char") throw NotNumeric("holds MATLAB text, not numbers");
  if (has_attribute(dataset, "MATLAB_object_decode")) throw NotNumeric("holds a MATLAB object, not numbers");
  if (is_mere_dimension(dataset)) throw NotNumeric("is a netCDF dimension without values");
  if (H5Sget_simple_extent_type(Handle(reading(H5Dget_space(dataset)))) == H5S_NULL) {
    throw NotNumeric("has a null dataspace: it holds no values");
  }
}

bool is_from_matlab(Id dataset) { return has_attribute(dataset, "MATLAB_class"); }

bool is_marked_as_pairs(Id dataset) { return has_attribute(dataset, "__complex__"); }

Numbers numbers_in(Id object, const char* name) {
  if (!has_attribute(object, name)) return {};
  const Handle attribute(reading(H5Aopen(object, name, H5P_DEFAULT)));
  const Handle type(reading(H5Aget_type(attribute)));
  const H5T_class_t kind = H5Tget_class(type);
  const auto count = reading(H5Sget_simple_extent_npoints(Handle(reading(H5Aget_space(attribute)))));
  if (count > 0 && kind == H5T_STRING) return numbers_spelt_in(read_texts(attribute, type, count));
  if (count == 0 || (kind != H5T_INTEGER && kind != H5T_FLOAT && kind != H5T_ENUM)) return {};
  Numbers numbers{std::vector<long double>(count), stored_type(type).element};
  reading(H5Aread(attribute, H5T_NATIVE_LDOUBLE, numbers.values.data()));
  return numbers;
}

std::optional<long double> one_number_in(Id object, const char* name) {
  if (!has_attribute(object, name)) return std::nullopt;
  const std::vector<long double> values = numbers_in(object, name).values;
  if (values.size() != 1) refuse_attribute(name, "one number");
  return values[0];
}

void refuse_attribute(const char* name, const char* wanted) {
  throw InputError(fmt::format("has a {} that is not {}; --raw ignores it", name, wanted));
}

std::string units_of(Id dataset) {
  // The second is NWB's.
  return text_attribute(dataset, has_attribute(dataset, "units") ? "units" : "unit");
}

}  // namespace crunch::h5
