#include "engine/ops/signals/window.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "base/sys/scramble.hpp"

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

Window::Window(const LazyWindow& weights)
    : Window(Value{"array", {weights.length}, {.is_double = true}}, [weights](const Region& piece) {
        std::vector<double> reals(piece.size());
        weights.read(piece.start[0], reals);
        graph::Values values;
        for (const double real : reals) values.push_back({real, 0});
        return values;
      }) {
  std::uint64_t digest = 0;
  weights.for_each_piece([&](Index /*first*/, std::span<const double> piece) {
    for (const double weight : piece) digest = sys::scramble(digest + std::bit_cast<std::uint64_t>(weight));
  });
  digest_ = fmt::format("{:016x}", digest);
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
