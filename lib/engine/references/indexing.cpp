#include "engine/references/indexing.hpp"

#include <algorithm>
#include <map>

namespace crunch::reference {
namespace {

Values all_elements(const ItemArray& array) {
  return element_count(array.shape) == 0 ? Values{} : array.values(whole(array.shape));
}

c128 flat_element(const ItemArray& array, Index flat) {
  return array.values({unravel(flat, array.shape), Shape(array.shape.size(), 1)})[0];
}

Index flat_integer(const ItemArray& array, Index flat) {
  return static_cast<Index>(graph::integer_in(flat_element(array, flat)));
}

Deviation against_integer(const ItemArray& actual, Index exact) {
  Deviation deviation{.scale = 1};
  deviation.add(flat_element(actual, 0), graph::value_of_integer(exact));
  return deviation;
}

/// A few flat places at equal distances, from the first to the last.
std::vector<Index> spread_places(const ItemArray& array) {
  constexpr Index most = 32;
  const Index size = element_count(array.shape);
  const Index count = std::min(size, most);
  std::vector<Index> places;
  for (Index i = 0; i < count; ++i) places.push_back((size - 1) * i / std::max<Index>(count - 1, 1));
  return places;
}

/// NaN comes last. The second part of a large integer is what its first lacks.
bool sorts_before(c128 a, c128 b) {
  if (std::isnan(a.re) || std::isnan(b.re)) return !std::isnan(a.re);
  return std::pair(a.re, a.im) < std::pair(b.re, b.im);
}

/// Calls `visit(value)` for each element in turn. The array may be larger than memory.
template <class Visit>
void for_each_element(const ItemArray& array, const Visit& visit) {
  const Partition pieces(whole(array.shape), run_tile(array.shape, 1 << 16));
  for (Index piece = 0; piece < pieces.size(); ++piece)
    std::ranges::for_each(array.values(pieces[piece]), visit);
}

}  // namespace

Deviation check_place(const ItemArray& index, Index length, const ItemArray& place) {
  return against_integer(place, (flat_integer(index, 0) + length) % length);
}

Deviation check_last_writer(const ItemArray& places, Index place, const ItemArray& writer) {
  Index seen = 0;
  Index last = 0;
  for_each_element(places, [&](c128 value) {
    ++seen;
    if (graph::integer_in(value) == place) last = seen;
  });
  return against_integer(writer, last);
}

Deviation check_scatter(const graph::Sample& item, Index first, Index held) {
  const ItemArray& result = item.results[0];
  const Index row = element_count(result.shape) / held;
  const std::vector<Index> checked = spread_places(result);
  // For the row of each checked element: the number of the last place that names it, if any does.
  std::map<Index, std::optional<Index>> writers;
  for (const Index flat : checked) writers[first + flat / row] = std::nullopt;
  Index number = 0;
  for_each_element(item.inputs[1], [&](c128 place) {
    const auto found = writers.find(static_cast<Index>(graph::integer_in(place)));
    if (found != writers.end()) found->second = number;
    ++number;
  });
  const ItemArray& values = item.inputs[2];
  Deviation deviation{.scale = 1};
  for (const Index flat : checked) {
    const std::optional<Index> writer = writers[first + flat / row];
    deviation.add(flat_element(result, flat),
                  writer ? flat_element(values, (*writer * row + flat % row) % element_count(values.shape))
                         : flat_element(item.inputs[0], flat));
  }
  return deviation;
}

Deviation check_search(const ItemArray& sorted, const ItemArray& key, bool is_right, const ItemArray& place) {
  const c128 wanted = flat_element(key, 0);
  Index before = 0;
  std::optional<c128> previous;
  bool falls = false;
  for_each_element(sorted, [&](c128 value) {
    falls |= previous && sorts_before(value, *previous);
    if (is_right ? !sorts_before(wanted, value) : sorts_before(value, wanted)) ++before;
    previous = value;
  });
  return falls ? Deviation{} : against_integer(place, before);
}

Deviation check_gather(const ItemArray& source, const ItemArray& indices, GatheredAxis axis,
                       const ItemArray& result) {
  const Index each = axis.window * axis.row;
  Deviation deviation{.scale = 1};
  for (const Index flat : spread_places(result)) {
    const Index start = (flat_integer(indices, flat / each) + axis.length) % axis.length;
    deviation.add(flat_element(result, flat),
                  flat_element(source, (start - axis.first) * axis.row + flat % each));
  }
  return deviation;
}

Deviation check_hit_count(const ItemArray& mask, const ItemArray& count) {
  return against_integer(count, std::ranges::count(all_elements(mask), 1.0, &c128::re));
}

Deviation check_hits(const MaskRun& mask, const ItemArray* source, const ItemArray* values,
                     const ItemArray& result) {
  const Values truths = all_elements(mask.truths);
  const Values elements = source != nullptr ? all_elements(*source) : Values{};
  const Values assigned = values != nullptr ? all_elements(*values) : Values{};
  Values exact;
  std::size_t hits = 0;
  for (Index place = mask.run.start; place < mask.run.start + mask.run.count; ++place) {
    const bool is_hit = truths[place].re != 0;
    if (values != nullptr) {
      exact.push_back(is_hit && hits < assigned.size() ? assigned[hits++] : elements[place]);
    } else if (is_hit) {
      exact.push_back(source != nullptr ? elements[place] : graph::value_of_integer(mask.origin + place));
    }
  }
  const Values actual = all_elements(result);
  if (actual.size() != exact.size()) return {.scale = 1, .squared_error = 1, .values = 1};
  Deviation deviation{.scale = 1};
  for (std::size_t i = 0; i < exact.size(); ++i) deviation.add(actual[i], exact[i]);
  return deviation;
}

}  // namespace crunch::reference
