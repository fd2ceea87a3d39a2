#include "engine/session/round_views.hpp"

#include <algorithm>
#include <ranges>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/graph_builder.hpp"
#include "engine/language/hyperslabs.hpp"

namespace crunch::session {
namespace {

using language::Array;
using language::Object;

/// Views of one value that differ only in where they begin, by the same `distance` from one to the next.
std::optional<Array> evenly_spaced_views(Array first, Index count, const Shape& distance) {
  const Shape shape = first.shape();
  for (int axis = 0; axis < first.rank(); ++axis) {
    bool shares_axis = false;
    bool follows_on = true;
    for (std::size_t from = 0; from < distance.size(); ++from) {
      shares_axis |= shape[axis] > 1 && distance[from] != 0 && first.view.steps[axis][from] != 0;
      follows_on &= distance[from] == shape[axis] * first.view.steps[axis][from];
    }
    if (shares_axis && follows_on) {
      first.view.shape[axis] *= count;
      Shape blocks = shape;
      blocks.insert(blocks.begin() + axis, count);
      return language::moved_axes(language::reshaped(first, blocks), {axis}, {0});
    }
    // Slabs cut only the longer of two axes that move along the same one.
    if (shares_axis && count <= shape[axis]) return std::nullopt;
  }
  first.view.shape = with_first(count, shape);
  first.view.steps.insert(first.view.steps.begin(), distance);
  return first;
}

/// The same for any beginnings, as of the windows around some events. What is gathered is kept between two
/// passes, which for large views takes longer than their own kernels do.
Array gathered_views(Array first, const Rounds& rounds) {
  constexpr Index most_bytes = 256 << 10;
  require_pattern(first.size() * first.type.bytes() <= most_bytes);
  std::vector<Object> key;
  for (std::size_t from = 0; from < first.view.origin.size(); ++from) {
    const auto start = [&](const Array& round) { return round.view.origin[from]; };
    const auto [least, greatest] = std::ranges::minmax(rounds | std::views::transform(start));
    if (least == greatest) continue;
    graph::Values places;
    for (const Array& round : rounds) places.push_back(graph::value_of_integer(start(round) - least));
    Shape step(first.view.origin.size());
    step[from] = 1;
    first.view.origin[from] = least;
    first.view.shape.insert(first.view.shape.begin() + std::ssize(key), greatest - least + 1);
    first.view.steps.insert(first.view.steps.begin() + std::ssize(key), step);
    key.emplace_back(first.builder->constant({std::ssize(rounds)}, dtype::int64, places));
  }
  return language::subscripted(first, Object::tuple(key));
}

}  // namespace

void require_pattern(bool holds) {
  if (!holds) throw InputError("these are not the rounds of one loop");
}

Shape with_first(Index first, Shape rest) {
  rest.insert(rest.begin(), first);
  return rest;
}

std::optional<ops::View> inverse_of(const ops::View& view, const Shape& shape) {
  if (element_count(view.shape) != element_count(shape) || view.origin != Shape(shape.size()))
    return std::nullopt;
  ops::View inverse{shape, Shape(view.shape.size()), std::vector(shape.size(), Shape(view.shape.size()))};
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    if (view.shape[axis] == 1) continue;
    const Shape& steps = view.steps[axis];
    const std::size_t from = std::ranges::find(steps, 1) - steps.begin();
    if (from == shape.size() || std::ranges::count(steps, 0) + 1 != std::ssize(steps) ||
        shape[from] != view.shape[axis] || std::ranges::count(inverse.steps[from], 1) > 0)
      return std::nullopt;
    inverse.steps[from][axis] = 1;
  }
  return inverse;
}

Array seen_in_each_round(const Array& batch, const ops::View& view) {
  ops::View all{with_first(batch.extent(0), view.shape),
                with_first(0, view.origin),
                {with_first(1, Shape(view.origin.size()))}};
  for (const Shape& steps : view.steps) all.steps.push_back(with_first(0, steps));
  return language::seen_through(batch, select(whole(batch.shape())), all);
}

Array views_of_one_value(const Array& first, Rounds rounds, Index count) {
  const auto distance = [](const Array& from, const Array& to) {
    Shape steps = to.view.origin;
    std::ranges::transform(steps, from.view.origin, steps.begin(), std::minus());
    return steps;
  };
  const Shape usual = distance(rounds[0], rounds[1]);
  const auto is_unusual = [&](const Array& from, const Array& to) { return distance(from, to) != usual; };
  const bool is_even = std::ranges::adjacent_find(rounds, is_unusual) == rounds.end();
  require_pattern(is_even || count == std::ssize(rounds));
  if (const auto view = is_even ? evenly_spaced_views(first, count, usual) : std::nullopt) return *view;
  while (std::ssize(rounds) < count) {
    Shape& origin = rounds.emplace_back(Array(rounds.back())).view.origin;
    std::ranges::transform(origin, usual, origin.begin(), std::plus());
  }
  return gathered_views(first, rounds);
}

}  // namespace crunch::session
