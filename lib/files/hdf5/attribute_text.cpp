#include "files/hdf5/attribute_text.hpp"

#include <fmt/core.h>

#include "files/hdf5/attributes.hpp"
#include "files/hdf5/library.hpp"
#include "files/hdf5/stored_type.hpp"

namespace crunch::h5 {
namespace {

std::vector<std::string> read_numbers(Id attribute, const StoredType& type, Index count) {
  std::vector<std::byte> stored(count * type.bytes());
  reading(H5Aread(attribute, type.memory, stored.data()));
  std::vector<std::string> numbers;
  for (std::size_t at = 0; at < stored.size(); at += type.element.bytes()) {
    numbers.push_back(number_text(type.element, &stored[at]));
  }
  return numbers;
}

AttributeText attribute_as_text(Id object, const std::string& name) {
  AttributeText text{name};
  try {
    const Handle attribute(reading(H5Aopen(object, name.c_str(), H5P_DEFAULT)));
    const Handle type(reading(H5Aget_type(attribute)));
    const Handle space(reading(H5Aget_space(attribute)));
    const Index count = reading(H5Sget_simple_extent_npoints(space));
    text.type = describe_type(type);
    text.shape = count > 0 ? shape_of_space(space) : Shape{0};
    if (count == 0) return text;
    if (H5Tget_class(type) == H5T_STRING) {
      text.values = read_texts(attribute, type, count);
      return text;
    }
    const StoredType numbers = stored_type(type);
    text.values = read_numbers(attribute, numbers, count);
    text.shape.insert(text.shape.end(), numbers.inner.begin(), numbers.inner.end());
    text.is_numeric = true;
  } catch (const NotNumeric&) {
    return text;
  } catch (const InputError& error) {
    text = {name, std::string("it ") + error.what()};
  }
  return text;
}

}  // namespace

std::string number_text(const Element& element, const std::byte* stored) {
  return with_number(element, [&]<class S>(S) {
    const auto* parts = reinterpret_cast<const S*>(stored);
    std::string real = fmt::format("{}", +value_of(parts[0]));
    if (!element.is_complex) return real;
    const std::string imag = fmt::format("{}", +value_of(parts[1]));
    return fmt::format("{}{}{}j", real, imag.starts_with('-') ? "" : "+", imag);
  });
}

std::vector<AttributeText> attributes_as_text(Id object) {
  std::vector<AttributeText> attributes;
  for (const auto& name : attribute_names(object)) attributes.push_back(attribute_as_text(object, name));
  return attributes;
}

}  // namespace crunch::h5
