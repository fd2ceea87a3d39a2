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

Window::Window(const std::string& name_or_address, stream::Inputs& inputs) : name_(name_or_address) {
  if (named.contains(name_)) return;
  if (h5::parse_address(name_).is_bare() && !sys::status_of(name_)) {
    throw InputError(fmt::format("--window: '{}' is not hann, hamming, blackman, boxcar or a file", name_));
  }
  dataset_ = inputs.open_table(name_);
  if (dataset_->is_complex()) throw InputError(fmt::format("the window {} is complex", dataset_->name()));
  const Shape& shape = dataset_->shape();
  if (length() == 0 || std::ranges::find(shape, length()) == shape.end()) {
    throw InputError(fmt::format("the window {} has the shape {}, but must be one row of weights",
                                 dataset_->name(), to_string(shape)));
  }
}

std::optional<Index> Window::length() const {
  return dataset_ ? std::optional(element_count(dataset_->shape())) : std::nullopt;
}

std::vector<double> Window::values(Index length, const std::string& tapered) const {
  if (!dataset_) return named_window(name_)(length);
  if (this->length() != length) {
    throw InputError(fmt::format("the window {} has the shape {}, but {} has length {}", dataset_->name(),
                                 to_string(dataset_->shape()), tapered, length));
  }
  std::vector<double> window;
  for (const c128 value : dataset_->values(whole(dataset_->shape()))) {
    if (!std::isfinite(value.re)) {
      throw InputError(
          fmt::format("weight {} of the window {} is not finite", window.size(), dataset_->name()));
    }
    window.push_back(value.re);
  }
  return window;
}

}  // namespace crunch::ops
