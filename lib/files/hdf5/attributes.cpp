#include "files/hdf5/attributes.hpp"

#include <cstring>

#include "files/hdf5/library.hpp"

namespace crunch::h5 {
namespace {

std::optional<Value> read_attribute(Id object, const char* name) {
  const Handle attribute(reading(H5Aopen(object, name, H5P_DEFAULT)));
  const Handle type(reading(H5Aget_type(attribute)));
  const Handle space(reading(H5Aget_space(attribute)));
  const Index count = reading(H5Sget_simple_extent_npoints(space));
  const bool is_scalar = H5Sget_simple_extent_type(space) == H5S_SCALAR;
  const H5T_class_t kind = H5Tget_class(type);
  if (kind == H5T_STRING) {
    auto texts = count > 0 ? read_texts(attribute, type, count) : std::vector<std::string>{};
    return is_scalar ? Value(texts[0]) : Value(texts);
  }
  if (kind == H5T_INTEGER) {
    Shape integers(count);
    if (count > 0) reading(H5Aread(attribute, H5T_NATIVE_INT64, integers.data()));
    return is_scalar ? Value(integers[0]) : Value(integers);
  }
  if (kind != H5T_FLOAT || !is_scalar) return std::nullopt;
  double number = 0;
  reading(H5Aread(attribute, H5T_NATIVE_DOUBLE, &number));
  return number;
}

class AttributeWriter {
 public:
  AttributeWriter(Id object, const std::string& name) : object_(object), name_(name.c_str()) {}

  void operator()(Index integer) const { write(H5T_NATIVE_INT64, {}, &integer); }
  void operator()(double number) const { write(H5T_NATIVE_DOUBLE, {}, &number); }
  void operator()(const Shape& integers) const {
    write(H5T_NATIVE_INT64, {std::ssize(integers)}, integers.data());
  }
  void operator()(const std::string& text) const { write_texts({}, {text}); }
  void operator()(const std::vector<std::string>& texts) const { write_texts({std::ssize(texts)}, texts); }

 private:
  void write_texts(const Shape& shape, const std::vector<std::string>& texts) const {
    const Handle type = text_type();
    std::vector<const char*> pointers;
    pointers.reserve(texts.size());
    for (const auto& text : texts) pointers.push_back(text.c_str());
    write(type, shape, static_cast<const void*>(pointers.data()));
  }

  void write(Id type, const Shape& shape, const void* data) const {
    const Handle attribute(
        writing(H5Acreate2(object_, name_, type, make_space(shape), H5P_DEFAULT, H5P_DEFAULT)));
    if (element_count(shape) > 0) writing(H5Awrite(attribute, type, data));
  }

  Id object_;
  const char* name_;
};

}  // namespace

std::vector<std::string> read_texts(Id attribute, Id type, Index count) {
  std::vector<std::string> texts;
  if (H5Tis_variable_str(type) > 0) {
    std::vector<char*> pointers(count);
    reading(H5Aread(attribute, type, static_cast<void*>(pointers.data())));
    for (char* pointer : pointers) {
      texts.emplace_back(pointer != nullptr ? pointer : "");
      H5free_memory(pointer);
    }
  } else {
    const std::size_t width = H5Tget_size(type);
    std::vector<char> letters(count * width);
    reading(H5Aread(attribute, type, letters.data()));
    for (Index i = 0; i < count; ++i) {
      texts.emplace_back(&letters[i * width], strnlen(&letters[i * width], width));
    }
  }
  return texts;
}

Handle text_type() {
  Handle type(H5Tcopy(H5T_C_S1));
  H5Tset_size(type, H5T_VARIABLE);
  H5Tset_cset(type, H5T_CSET_UTF8);
  return type;
}

bool has_attribute(Id object, const char* name) { return reading(H5Aexists(object, name)) > 0; }

std::string text_attribute(Id object, const char* name) {
  const auto value = has_attribute(object, name) ? read_attribute(object, name) : std::nullopt;
  const auto* const list = value ? std::get_if<std::vector<std::string>>(&*value) : nullptr;
  if (list != nullptr && list->size() == 1) return list->front();
  return value && std::holds_alternative<std::string>(*value) ? std::get<std::string>(*value) : "";
}

std::vector<std::string> attribute_names(Id object) {
  std::vector<std::string> names;
  const auto collect = [](hid_t, const char* name, const H5A_info_t*, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  reading(H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &names));
  return names;
}

Attributes read_attributes(Id object) { return read_attributes(object, attribute_names(object)); }

Attributes read_attributes(Id object, const std::vector<std::string>& names) {
  Attributes attributes;
  for (const auto& name : names) {
    if (!has_attribute(object, name.c_str())) continue;
    if (auto value = read_attribute(object, name.c_str())) attributes[name] = std::move(*value);
  }
  return attributes;
}

void write_attributes(Id object, const Attributes& attributes) {
  for (const auto& [name, value] : attributes) std::visit(AttributeWriter(object, name), value);
}

}  // namespace crunch::h5
