#include "files/hdf5/address.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/sys/file.hpp"
#include "base/sys/parse.hpp"
#include "crunch/core/error.hpp"

namespace crunch::h5 {
namespace {

std::string normal_path(std::string_view text) {
  std::string path;
  while (!text.empty()) {
    const auto name = text.substr(0, text.find('/'));
    if (!name.empty() && name != ".") path.append("/").append(name);
    text.remove_prefix(std::min(text.size(), name.size() + 1));
  }
  return path.empty() ? "/" : path;
}

/// One field for each axis: "..." and the axes left out become ":".
std::vector<std::string_view> slice_fields(std::string_view text, const Shape& shape) {
  std::vector<std::string_view> fields;
  if (text.find_first_of("[(", 1) != std::string_view::npos) {
    throw InputError("a list of indices is not supported; use start:stop:step, or one run for each index");
  }
  if (!text.empty()) fields = split(text.substr(1, text.size() - 2), ',');
  if (fields.size() > 1 && fields.back().empty()) fields.pop_back();
  if (std::ranges::count(fields, "...") > 1) throw InputError("only one '...' is allowed");
  auto rest = std::ranges::find(fields, "...");
  if (rest != fields.end()) rest = fields.erase(rest);
  if (fields.size() > shape.size()) {
    throw InputError(
        fmt::format("{} indices are too many for the shape {}", fields.size(), to_string(shape)));
  }
  fields.insert(rest, shape.size() - fields.size(), ":");
  return fields;
}

void take_index(std::string_view field, int axis, Hyperslab& hyperslab) {
  const Index extent = hyperslab.count[axis];
  const Index index = parse_integer(field);
  if (index < -extent || index >= extent) {
    throw InputError(fmt::format("index {} is outside axis {}, of length {}", index, axis, extent));
  }
  hyperslab.start[axis] = index < 0 ? index + extent : index;
  hyperslab.count[axis] = 1;
}

void take_range(std::string_view field, int axis, Hyperslab& hyperslab) {
  const Index extent = hyperslab.count[axis];
  const auto parts = split(field, ':');
  if (parts.size() > 3) throw InputError(fmt::format("'{}' is not start:stop:step", field));
  const auto bound = [&](std::string_view part, Index otherwise) {
    const Index index = part.empty() ? otherwise : parse_integer(part);
    return std::clamp<Index>(index < 0 ? index + extent : index, 0, extent);
  };
  const Index start = bound(parts[0], 0);
  const Index stop = bound(parts[1], extent);
  const Index step = parts.size() < 3 || parts[2].empty() ? 1 : parse_integer(parts[2]);
  if (step < 1) throw InputError("a step must be positive");
  hyperslab.start[axis] = start;
  hyperslab.count[axis] = stop > start ? (stop - start - 1) / step + 1 : 0;
  hyperslab.step[axis] = hyperslab.count[axis] > 1 ? step : 1;
}

/// Where the brackets open that close at the end of `text`.
std::size_t opening_bracket(std::string_view text) {
  int depth = 0;
  for (std::size_t i = text.size(); i-- > 0 && text[i] != '/';) {
    if (text[i] == ']') ++depth;
    if (text[i] == '[' && --depth == 0) return i;
  }
  return text.rfind('[');
}

}  // namespace

Address parse_address(std::string_view text) {
  Address address;
  const auto colon = text.find(":/");
  const auto bracket = opening_bracket(text);
  if (text.ends_with(']') && bracket != std::string_view::npos &&
      text.find('/', bracket) == std::string_view::npos && !sys::status_of(std::string(text))) {
    address.slice = text.substr(bracket);
    text = text.substr(0, bracket);
  }
  address.file = text.substr(0, colon);
  if (colon != std::string_view::npos) address.path = normal_path(text.substr(colon + 1));
  if (address.file.empty()) throw InputError(fmt::format("the address '{}' names no file", address.text()));
  return address;
}

std::vector<std::string> steps_to(const std::string& path) {
  std::vector<std::string> steps;
  for (auto end = path.find('/', 1); end != std::string::npos; end = path.find('/', end + 1)) {
    steps.push_back(path.substr(0, end));
  }
  if (path != "/") steps.push_back(path);
  return steps;
}

Slice parse_slice(std::string_view text, const Shape& shape) try {
  Slice slice{select(whole(shape)), {}};
  int axis = 0;
  for (const auto field : slice_fields(text, shape)) {
    if (field.find(':') == std::string_view::npos) {
      take_index(field, axis, slice.hyperslab);
    } else {
      take_range(field, axis, slice.hyperslab);
      slice.axes.push_back(axis);
    }
    ++axis;
  }
  return slice;
} catch (const InputError& error) {
  throw InputError(fmt::format("cannot be sliced as {}: {}", text, error.what()));
}

}  // namespace crunch::h5
