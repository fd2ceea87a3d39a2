#include "engine/ops/signals/window.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace crunch::ops {
namespace {

LazyWindow stored_window(const graph::ItemArray& table) {
  const auto axis = std::ranges::max_element(table.shape) - table.shape.begin();
  return {element_count(table.shape), [=](Index first, std::span<double> weights) {
            Region piece = whole(table.shape);
            piece.start[axis] = first;
            piece.count[axis] = std::ssize(weights);
            std::ranges::transform(table.values(piece), weights.begin(), &c128::re);
          }};
}

}  // namespace

Window::Window(const Value& table, std::function<graph::Values(const Region&)> values)
    : name_(table.name), table_({table.shape, std::move(values)}) {
  if (table.type.is_complex) throw InputError(fmt::format("the window {} is complex", name_));
  if (length() == 0 || std::ranges::find(table.shape, length()) == table.shape.end()) {
    throw InputError(fmt::format("the window {}, but must be one row of weights", table.description()));
  }
}

std::optional<Index> Window::length() const {
  return table_ ? std::optional(element_count(table_->shape)) : std::nullopt;
}

LazyWindow Window::weights(Index length, const std::string& tapered) const {
  if (!table_) return named_.value().periodic(length);
  if (this->length() != length) {
    throw InputError(fmt::format("the window {} has the shape {}, but {} has length {}", name_,
                                 to_string(table_->shape), tapered, length));
  }
  LazyWindow window = stored_window(*table_);
  window.for_each_piece([&](Index first, std::span<const double> piece) {
    const auto bad = std::ranges::find_if(piece, [](double weight) { return !std::isfinite(weight); });
    if (bad == piece.end()) return;
    throw InputError(
        fmt::format("weight {} of the window {} is not finite", first + (bad - piece.begin()), name_));
  });
  return window;
}

std::vector<double> all_weights(const LazyWindow& window) {
  std::vector<double> all;
  all.reserve(window.length);
  window.for_each_piece(
      [&](Index, std::span<const double> piece) { all.insert(all.end(), piece.begin(), piece.end()); });
  return all;
}

}  // namespace crunch::ops
