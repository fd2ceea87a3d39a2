#include "crunch/h5/conventions.hpp"

#include <fmt/core.h>

#include "crunch/h5/attributes.hpp"
#include "crunch/h5/library.hpp"
#include "crunch/h5/netcdf.hpp"
#include "crunch/h5/open.hpp"

namespace crunch::h5 {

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
  if (count == 0 || (kind != H5T_INTEGER && kind != H5T_FLOAT && kind != H5T_ENUM)) return {};
  Numbers numbers{std::vector<long double>(count), stored_type(type).element};
  reading(H5Aread(attribute, H5T_NATIVE_LDOUBLE, numbers.values.data()));
  return numbers;
}

std::vector<std::string> nwb_conversions(Id dataset) {
  // Other formats have an `offset` too, with other meanings.
  if (!has_attribute(dataset, "conversion")) return {};
  std::vector<std::string> names;
  for (const auto& [name, neutral] : {std::pair{"conversion", 1}, {"offset", 0}}) {
    const auto values = numbers_in(dataset, name).values;
    if (values.size() == 1 && values[0] != neutral) {
      names.push_back(fmt::format("{} = {:g}", name, static_cast<double>(values[0])));
    }
  }
  const std::string path =
      fetch_text([&](char* text, std::size_t size) { return H5Iget_name(dataset, text, size); });
  if (path.ends_with("/data") && has_link(dataset, path.substr(0, path.rfind('/')) + "/channel_conversion")) {
    names.emplace_back("channel_conversion");
  }
  return names;
}

}  // namespace crunch::h5
