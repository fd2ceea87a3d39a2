#include "crunch/ops/window.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <numbers>

#include "crunch/sys/file.hpp"

namespace crunch::ops {
namespace {

std::vector<double> cosine_window(const std::array<double, 3>& weights, Index length) {
  std::vector<double> window(length, 1);
  for (Index i = 0; length > 1 && i < length; ++i) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(length);
    window[i] = weights[0] - weights[1] * std::cos(angle) + weights[2] * std::cos(2 * angle);
  }
  return window;
}

std::vector<double> read_window(const stream::Input& input, Index length) {
  const Shape& shape = input.shape();
  if (input.is_complex()) throw InputError(fmt::format("the window {} is complex", input.name()));
  if (element_count(shape) != length || std::ranges::find(shape, length) == shape.end()) {
    throw InputError(fmt::format("the window {} has the shape {}, but the axis has length {}", input.name(),
                                 to_string(shape), length));
  }
  std::vector<double> window;
  for (const c128 value : input.values(whole(shape))) window.push_back(value.re);
  return window;
}

const std::map<std::string, std::array<double, 3>> named{{"hann", {0.5, 0.5, 0}},
                                                         {"hamming", {0.54, 0.46, 0}},
                                                         {"blackman", {0.42, 0.5, 0.08}},
                                                         {"boxcar", {1, 0, 0}}};

}  // namespace

std::function<std::vector<double>(Index)> named_window(const std::string& name) {
  if (!named.contains(name))
    throw InputError("--window: ragged items take hann, hamming, blackman or boxcar");
  return [weights = named.at(name)](Index length) { return cosine_window(weights, length); };
}

std::vector<double> make_window(const std::string& name_or_address, Index length, stream::Inputs& inputs) {
  if (named.contains(name_or_address)) return named_window(name_or_address)(length);
  if (h5::parse_address(name_or_address).is_bare() && !sys::status_of(name_or_address)) {
    throw InputError(
        fmt::format("--window: '{}' is not hann, hamming, blackman, boxcar or a file", name_or_address));
  }
  return read_window(inputs.open_table(name_or_address), length);
}

}  // namespace crunch::ops
