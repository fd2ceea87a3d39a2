#include "files/arrays/text_column.hpp"

#include <fmt/core.h>

#include <array>
#include <cstring>
#include <map>
#include <span>
#include <utility>

#include "files/arrays/catalog.hpp"
#include "files/hdf5/library.hpp"
#include "files/hdf5/open.hpp"
#include "files/reading/dependencies.hpp"

namespace crunch::h5 {

/// Where the parts of an element lie in memory, and what they are.
struct TextColumn::Layout {
  Layout(Id own_type, std::span<const std::string> member, std::size_t own_offset = 0)
      : type(reading(H5Tcopy(own_type))),
        kind(H5Tget_class(type)),
        offset(own_offset),
        bytes(H5Tget_size(type)),
        is_variable_text(H5Tis_variable_str(type) > 0),
        padding(kind == H5T_STRING ? H5Tget_strpad(type) : H5T_STR_ERROR) {
    if (kind == H5T_REFERENCE && H5Tequal(type, H5T_STD_REF_OBJ) <= 0)
      throw HasNoText("holds references to regions");
    if (kind == H5T_ARRAY || kind == H5T_VLEN)
      parts.emplace_back(Handle(reading(H5Tget_super(type))), member);
    std::map<std::string, int> by_name;
    for (int i = 0; kind == H5T_COMPOUND && i < H5Tget_nmembers(type); ++i) {
      char* name = H5Tget_member_name(type, i);
      if (member.empty() || member[0] == name) by_name[name] = i;
      H5free_memory(name);
    }
    for (const auto& [name, i] : by_name) {
      parts.emplace_back(Handle(reading(H5Tget_member_type(type, i))), member.subspan(member.empty() ? 0 : 1),
                         H5Tget_member_offset(type, i));
    }
  }

  [[nodiscard]] std::string text_of(const char* element, Id dataset) const {
    const char* const data = element + offset;
    switch (kind) {
      case H5T_STRING:
        return string_at(data);
      case H5T_ARRAY:
        return list_at(data, bytes / parts[0].bytes, dataset);
      case H5T_VLEN: {
        const auto list = stored_at<hvl_t>(data);
        return list_at(static_cast<const char*>(list.p), list.len, dataset);
      }
      case H5T_COMPOUND: {
        std::string text;
        for (const Layout& part : parts) text += (text.empty() ? "" : ", ") + part.text_of(data, dataset);
        return parts.size() == 1 ? text : "(" + text + ")";
      }
      case H5T_REFERENCE:
        return target_of(stored_at<hobj_ref_t>(data), dataset);
      case H5T_INTEGER:
      case H5T_FLOAT:
      case H5T_ENUM:
        return number_at(data);
      default: {
        std::string text = "0x";
        for (std::size_t i = 0; i < bytes; ++i)
          text += fmt::format("{:02x}", static_cast<unsigned char>(data[i]));
        return text;
      }
    }
  }

  template <class T>
  [[nodiscard]] static T stored_at(const char* data) {
    T value{};
    std::memcpy(static_cast<void*>(&value), data, sizeof value);
    return value;
  }

  /// In quotes, with the quotes within it doubled, so that no two lists of strings read alike.
  [[nodiscard]] std::string string_at(const char* data) const {
    const char* const pointer = is_variable_text ? stored_at<const char*>(data) : data;
    std::string_view letters =
        pointer == nullptr ? "" : std::string_view(pointer, is_variable_text ? std::strlen(pointer) : bytes);
    if (padding == H5T_STR_NULLTERM) letters = letters.substr(0, letters.find('\0'));
    while (letters.ends_with('\0') || (padding == H5T_STR_SPACEPAD && letters.ends_with(' ')))
      letters.remove_suffix(1);
    std::string text = "'";
    for (const char letter : letters) text.append(letter == '\'' ? 2 : 1, letter);
    return text + "'";
  }

  [[nodiscard]] std::string list_at(const char* data, std::size_t count, Id dataset) const {
    std::string text = "[";
    for (std::size_t i = 0; i < count; ++i)
      text += (i == 0 ? "" : ", ") + parts[0].text_of(data + i * parts[0].bytes, dataset);
    return text + "]";
  }

  [[nodiscard]] std::string number_at(const char* data) const {
    std::string room = std::string(data, bytes) + std::string(sizeof(long double), '\0');
    reading(H5Tconvert(type, H5T_NATIVE_LDOUBLE, 1, room.data(), nullptr, H5P_DEFAULT));
    return fmt::format("{:.21g}", stored_at<long double>(room.data()));
  }

  [[nodiscard]] static std::string target_of(hobj_ref_t reference, Id dataset) {
    if (reference == 0) return "no object";
    std::array<char, 4096> path{};
    if (H5Rget_name(dataset, H5R_OBJECT, &reference, path.data(), path.size()) <= 0)
      throw HasNoText("holds a reference to an object without a name");
    return path.data();
  }

  Handle type;
  H5T_class_t kind;
  std::size_t offset;
  std::size_t bytes;
  bool is_variable_text;
  H5T_str_t padding;
  /// The element of an array or a list, or the wanted members of a compound in the order of their names.
  std::vector<Layout> parts;
};

TextColumn::TextColumn(const Address& address, const std::vector<std::string>& member) : address_(address) {
  const Handle file = open_file(address.file);
  if (address_.path.empty()) address_.path = default_path(address.file);
  if (has_link(file, address_.path + address_.slice)) address_.path += std::exchange(address_.slice, "");
  try {
    dataset_ = open_object(file, address_.path);
    std::ignore = require_dependencies(dataset_);
    type_ = Handle(reading(H5Dget_type(dataset_)));
    const Handle space(reading(H5Dget_space(dataset_)));
    slice_ = parse_slice(address_.slice,
                         H5Sget_simple_extent_type(space) == H5S_NULL ? Shape{0} : shape_of_space(space));
  } catch (...) {
    rethrow_about(address_.text());
  }
  layout_ = std::make_unique<const Layout>(type_, member);
  for (const int axis : slice_.axes) shape_.push_back(slice_.hyperslab.count[axis]);
}

TextColumn::~TextColumn() = default;

Index TextColumn::element_bytes() const { return static_cast<Index>(layout_->bytes); }

std::vector<std::string> TextColumn::read(const Region& region) const {
  Region stored = whole(slice_.hyperslab.count);
  for (std::size_t i = 0; i < slice_.axes.size(); ++i) {
    stored.start[slice_.axes[i]] = region.start[i];
    stored.count[slice_.axes[i]] = region.count[i];
  }
  std::vector<char> elements(region.size() * element_bytes());
  const Handle in_memory = make_space({region.size()});
  try {
    const Handle in_file(reading(H5Dget_space(dataset_)));
    if (!stored.count.empty()) select_in(in_file, slice_.hyperslab.part(stored));
    reading(H5Dread(dataset_, type_, in_memory, in_file, H5P_DEFAULT, elements.data()));
  } catch (...) {
    rethrow_about(address_.text());
  }
  const auto reclaim = [&](char* data) { H5Dvlen_reclaim(type_, in_memory, H5P_DEFAULT, data); };
  const std::unique_ptr<char, decltype(reclaim)> owner(elements.data(), reclaim);
  std::vector<std::string> texts;
  for (Index i = 0; i < region.size(); ++i)
    texts.push_back(layout_->text_of(elements.data() + i * element_bytes(), dataset_));
  return texts;
}

}  // namespace crunch::h5
