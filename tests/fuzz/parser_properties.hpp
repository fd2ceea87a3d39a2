#pragma once

#include <cmath>
#include <string_view>

#include "base/sys/parse.hpp"
#include "crunch/core/error.hpp"
#include "engine/language/syntax.hpp"
#include "files/hdf5/address.hpp"

// What must hold for any text at all. The fuzzer and the seeded tests both check it.
namespace crunch::test {

template <class Property>
bool refused_or(const Property& holds) {
  try {
    return holds();
  } catch (const InputError&) {
    return true;
  }
}

inline bool slice_stays_inside(std::string_view text, const Shape& shape) {
  const Hyperslab hyperslab = h5::parse_slice(text, shape).hyperslab;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Index last = hyperslab.start[axis] + (hyperslab.count[axis] - 1) * hyperslab.step[axis];
    if (hyperslab.start[axis] < 0 || hyperslab.count[axis] < 0 || hyperslab.step[axis] < 1 ||
        last >= shape[axis]) {
      return false;
    }
  }
  return true;
}

inline bool program_parses_or_shows_a_place(std::string_view text) try {
  const auto statements = language::parse_program(text);
  return statements.empty() || statements.back().value.place < text.size();
} catch (const language::PlacedError& error) {
  return error.in(text).ends_with('^');
} catch (const InputError&) {
  // What has a zero byte is no text, and so has no line to show.
  return text.find('\0') != std::string_view::npos;
}

inline bool parsers_behave(std::string_view text) {
  const auto size = [&] {
    const Index bytes = parse_size(text);
    return bytes > 0 && parse_size(size_text(bytes)) >= bytes;
  };
  const auto scalar = [&] {
    const c128 value = parse_scalar(text);
    return std::isfinite(value.re) && std::isfinite(value.im);
  };
  const auto integers = [&] { return parse_integers(text).size() == split(text, ',').size(); };
  const auto address = [&] {
    const h5::Address parsed = h5::parse_address(text);
    return text.starts_with(parsed.file) && text.ends_with(parsed.slice) &&
           parsed.path.find("//") == std::string::npos &&
           slice_stays_inside(parsed.slice, {5, 0, 1, Index{1} << 47});
  };
  const auto slice = [&] {
    return slice_stays_inside("[" + std::string(text) + "]", {7, Index{1} << 40, 3});
  };
  return refused_or(size) && refused_or(scalar) && refused_or(integers) && refused_or(address) &&
         refused_or(slice) && program_parses_or_shows_a_place(text);
}

}  // namespace crunch::test
