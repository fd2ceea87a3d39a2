#include "files/conventions/nexus.hpp"

#include <algorithm>

#include "base/sys/parse.hpp"
#include "files/conventions/dataset_attributes.hpp"
#include "files/hdf5/address.hpp"
#include "files/hdf5/attributes.hpp"
#include "files/hdf5/library.hpp"
#include "files/hdf5/open.hpp"

namespace crunch::h5 {
namespace {

/// An attribute that is a list of names, or one text such as "y:x" or "[y, x]".
std::vector<std::string> names_in(Id object, const char* attribute) {
  const auto list = find<std::vector<std::string>>(read_attributes(object, {attribute}), attribute);
  if (list && list->size() != 1) return *list;
  std::string text = text_attribute(object, attribute);
  std::erase_if(text, [](char letter) { return letter == '[' || letter == ']'; });
  std::ranges::replace(text, ':', ',');
  if (text.empty()) return {};
  const std::vector<std::string_view> names = split(text, ',');
  return {names.begin(), names.end()};
}

bool says_one(Id object, const char* attribute) {
  return object >= 0 && numbers_in(object, attribute).values == std::vector<long double>{1};
}

/// The name of the signal of an NXdata group, or empty.
std::string signal_of(Id group) {
  if (std::string name = text_attribute(group, "signal"); !name.empty()) return name;
  for (const std::string& name : link_names(group)) {
    if (says_one(find_object(group, name), "signal")) return name;
  }
  return "";
}

void collect_signals(Id group, const std::string& path, int depth, std::vector<std::string>& signals) {
  // An entry may have sub-entries. The limit also ends a cycle of links.
  constexpr int deepest = 4;
  if (H5Iget_type(group) != H5I_GROUP || depth > deepest) return;
  const std::string kind = text_attribute(group, "NX_class");
  if (kind == "NXdata") {
    if (const std::string name = signal_of(group); !name.empty()) signals.push_back(path_in(path, name));
    return;
  }
  const std::string chosen = text_attribute(group, "default");
  const bool has_default = !chosen.empty() && find_object(group, chosen).is_open();
  if (!has_default && depth > 0 && kind != "NXentry" && kind != "NXsubentry") return;
  for (const std::string& name : has_default ? std::vector{chosen} : link_names(group))
    collect_signals(find_object(group, name), path_in(path, name), depth + 1, signals);
}

/// The oldest form: each axis says which it is, counted from 1 and from the last. Of several, one is primary.
std::vector<std::string> self_declared_axes(Id group, std::size_t rank) {
  std::vector<std::string> names(rank);
  for (const std::string& name : link_names(group)) {
    const Handle object = find_object(group, name);
    const auto number = object.is_open() ? numbers_in(object, "axis").values : std::vector<long double>{};
    if (number.size() != 1 || !(number[0] >= 1 && number[0] <= rank)) continue;
    std::string& place = names[rank - static_cast<std::size_t>(number[0])];
    if (place.empty() || says_one(object, "primary")) place = name;
  }
  return names;
}

}  // namespace

std::optional<std::string> nexus_signal(Id file, const std::string& group) {
  std::vector<std::string> signals;
  collect_signals(find_object(file, group), group, 0, signals);
  return signals.size() == 1 ? std::optional(signals[0]) : std::nullopt;
}

std::vector<std::string> nexus_axes(Id file, const std::string& path, std::size_t rank) {
  std::vector<std::string> paths(rank);
  const Handle group = find_object(file, group_of(path));
  if (!group.is_open() || text_attribute(group, "NX_class") != "NXdata") return paths;
  const std::string own = link_of(path);
  if (own != signal_of(group) && std::ranges::count(names_in(group, "auxiliary_signals"), own) == 0)
    return paths;

  std::vector<std::string> names = names_in(group, "axes");
  if (names.empty()) names = names_in(find_object(group, own), "axes");
  if (names.empty()) names = self_declared_axes(group, rank);
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty() || names[i] == "." || !find_object(group, names[i]).is_open()) continue;
    const auto indices = numbers_in(group, (names[i] + "_indices").c_str()).values;
    const long double axis = indices.size() == 1 ? indices[0] : i;
    if (axis >= 0 && axis < rank) paths[static_cast<std::size_t>(axis)] = path_in(group_of(path), names[i]);
  }
  return paths;
}

}  // namespace crunch::h5
