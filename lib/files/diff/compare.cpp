#include "files/diff/compare.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "base/sys/thread_pool.hpp"
#include "files/diff/compared_side.hpp"
#include "files/hdf5/attribute_text.hpp"

namespace crunch::diff {
namespace {

/// It holds every 64-bit integer, and the square of every double.
using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 64);

constexpr Exact infinity = std::numeric_limits<Exact>::infinity();
constexpr Index slab_elements = 1 << 19;
constexpr Index task_elements = 1 << 14;
constexpr Index batch_elements = 256;

/// What was found in some consecutive elements.
struct Findings {
  Index differing = 0;
  Exact squared_error = 0;
  Exact squared_norm = 0;
  /// How far off the worst is, by the measure in use, and its flat index.
  Exact worst = -1;
  Index worst_at = 0;
  /// The largest errors, also among the elements that pass. Unlike the fields above, they are not squared.
  double largest = 0;
  double largest_relative = 0;

  void note(Exact error, Index at) {
    if (error <= worst) return;
    worst = error;
    worst_at = at;
  }

  void record(Exact error, Exact relative_error) {
    largest = std::max(largest, static_cast<double>(error));
    largest_relative = std::max(largest_relative, static_cast<double>(relative_error));
  }

  Findings& operator+=(const Findings& later) {
    differing += later.differing;
    squared_error += later.squared_error;
    squared_norm += later.squared_norm;
    note(later.worst, later.worst_at);
    record(later.largest, later.largest_relative);
    return *this;
  }
};

template <class R>
bool is_finite(const Complex<R>& value) {
  return std::isfinite(value.re) && std::isfinite(value.im);
}

template <class R>
bool is_same(const Complex<R>& a, const Complex<R>& e) {
  const auto same = [](R x, R y) { return x == y || (std::isnan(x) && std::isnan(y)); };
  return same(a.re, e.re) && same(a.im, e.im);
}

Exact square(Exact re, Exact im) { return re * re + im * im; }

template <class R>
void judge(const Complex<R>& a, const Complex<R>& e, Index at, const Tolerance& tolerance,
           Findings& findings) {
  if (tolerance.norm && is_finite(e)) findings.squared_norm += square(e.re, e.im);
  if (is_same(a, e)) return;
  const bool are_finite = is_finite(a) && is_finite(e);
  if (!tolerance.norm && are_finite) {
    // These bounds clear most elements without a square root: they pass, and set no record.
    const R most_distance = std::abs(a.re - e.re) + std::abs(a.im - e.im);
    const R least_size = std::max(std::abs(e.re), std::abs(e.im));
    if (most_distance < tolerance.absolute + tolerance.relative * least_size &&
        most_distance <= findings.largest && most_distance <= findings.largest_relative * least_size) {
      return;
    }
  }
  const Exact error = are_finite ? square(Exact{a.re} - e.re, Exact{a.im} - e.im) : infinity;
  if (tolerance.norm) {
    findings.squared_error += error;
  } else {
    const Exact distance = std::sqrt(error);
    const Exact size = are_finite ? std::sqrt(square(e.re, e.im)) : 1;
    findings.record(distance, size > 0 ? distance / size : 0);
    if (are_finite && distance <= tolerance.absolute + tolerance.relative * size) return;
    ++findings.differing;
  }
  findings.note(error, at);
}

template <class R>
Findings scan_as(const Side& actual, const Side& expected, Index first, Index count,
                 const Tolerance& tolerance) {
  Findings findings;
  std::array<Complex<R>, batch_elements> a;
  std::array<Complex<R>, batch_elements> e;
  for (Index at = first; at < first + count; at += batch_elements) {
    const Index size = std::min(batch_elements, first + count - at);
    if (!tolerance.norm && actual.element == expected.element && actual.unpacking == nullptr &&
        expected.unpacking == nullptr &&
        std::memcmp(actual.at(at), expected.at(at), size * actual.element.bytes()) == 0) {
      continue;
    }
    actual.load(at, size, a.data());
    expected.load(at, size, e.data());
    for (Index i = 0; i < size; ++i) judge(a[i], e[i], at + i, tolerance, findings);
  }
  return findings;
}

/// The verdict on a row, from the findings in all its elements.
Findings judge_row(const Findings& row, double tolerance) {
  if (row.squared_error == 0) return {};
  const Exact error = row.squared_error / row.squared_norm;
  Findings verdict;
  if (row.squared_error > square(tolerance, 0) * row.squared_norm) {
    verdict = {.differing = 1, .worst = error, .worst_at = row.worst_at};
  }
  verdict.record(std::sqrt(error), std::sqrt(error));
  return verdict;
}

/// With `whole_rows`, the slab is rows of that length, and each is judged.
Findings scan(const Side& actual, const Side& expected, Index count, std::optional<Index> whole_rows,
              const Tolerance& tolerance, sys::ThreadPool& pool) {
  const auto scan_run = actual.fits_double() && expected.fits_double() ? scan_as<double> : scan_as<Exact>;
  const Index run = whole_rows.value_or(task_elements);
  const Index per_task = round_up(task_elements, run);
  std::vector<Findings> tasks(ceil_div(count, per_task));
  pool.for_each(std::ssize(tasks), [&](Index task) {
    for (Index first = task * per_task; first < std::min(count, (task + 1) * per_task); first += run) {
      const Findings found = scan_run(actual, expected, first, std::min(run, count - first), tolerance);
      tasks[task] += whole_rows ? judge_row(found, tolerance.norm.value_or(0)) : found;
    }
  });
  Findings all;
  for (const Findings& task : tasks) all += task;
  return all;
}

std::string value_text(const h5::Array& source, const Shape& place, sys::ThreadPool& pool) {
  const Region one{place, Shape(place.size(), 1)};
  if (const c128 value = source.values(one)[0]; is_packed(source.unpacking()) || std::isnan(value.re)) {
    return h5::number_text(element_of({true, source.element().is_complex}),
                           reinterpret_cast<const std::byte*>(&value));
  }
  alignas(8) std::array<std::byte, 16> stored{};
  source.read(one, stored.data(), pool);
  return h5::number_text(source.element(), stored.data());
}

Index row_length_of(const Shape& shape) { return shape.empty() ? 1 : shape.back(); }

Findings scan_sources(const h5::Array& actual, const h5::Array& expected, const Tolerance& tolerance,
                      sys::ThreadPool& pool) {
  const Shape& shape = actual.shape();
  const Index row_length = row_length_of(shape);
  const ItemOffsets& items = actual.item_offsets();
  const auto whole_rows =
      tolerance.norm && !items && row_length <= slab_elements ? std::optional(row_length) : std::nullopt;
  const bool follows_rows = tolerance.norm && !whole_rows;
  const auto row_end = [&](Index at) {
    return items ? *std::ranges::upper_bound(*items, at) : round_up(at + 1, row_length);
  };
  const Partition slabs(whole(shape), run_tile(shape, slab_elements));
  std::vector<std::byte> a(element_count(run_tile(shape, slab_elements)) * actual.element().bytes());
  std::vector<std::byte> e(element_count(run_tile(shape, slab_elements)) * expected.element().bytes());
  const Side actual_side = side_of(actual, expected);
  const Side expected_side = side_of(expected, actual);
  Findings all;
  Findings long_row;
  Index done = 0;
  for (Index i = 0; i < slabs.size(); ++i) {
    actual.read(slabs[i], a.data(), pool);
    expected.read(slabs[i], e.data(), pool);
    // Rows that are long or ragged are summed piece by piece.
    for (Index at = 0; at < slabs[i].size();) {
      const Index left = slabs[i].size() - at;
      const Index count = follows_rows ? std::min(left, row_end(done) - done) : left;
      Findings found = scan(actual_side.from(a.data() + at * actual.element().bytes()),
                            expected_side.from(e.data() + at * expected.element().bytes()), count, whole_rows,
                            tolerance, pool);
      found.worst_at += done;
      (follows_rows ? long_row : all) += found;
      if (follows_rows && done + count == row_end(done))
        all += judge_row(std::exchange(long_row, {}), *tolerance.norm);
      at += count;
      done += count;
    }
  }
  return all;
}

}  // namespace

Comparison compare(const h5::Array& actual, const h5::Array& expected, const Tolerance& tolerance,
                   sys::ThreadPool& pool) {
  const Findings all = scan_sources(actual, expected, tolerance, pool);
  const Shape& shape = actual.shape();
  const ItemOffsets& items = actual.item_offsets();
  Comparison comparison{.compared = element_count(shape),
                        .differing = all.differing,
                        .largest_error = all.largest,
                        .largest_relative_error = all.largest_relative};
  if (tolerance.norm && comparison.compared > 0) {
    comparison.compared = items ? std::ssize(*items) - 1 : comparison.compared / row_length_of(shape);
  }
  if (all.differing == 0) return comparison;
  comparison.worst_place = unravel(all.worst_at, shape);
  comparison.worst_actual = value_text(actual, comparison.worst_place, pool);
  comparison.worst_expected = value_text(expected, comparison.worst_place, pool);
  comparison.worst_error = static_cast<double>(std::sqrt(all.worst));
  if (items) {
    const auto item = std::ranges::upper_bound(*items, all.worst_at) - 1;
    comparison.worst_place = {item - items->begin(), all.worst_at - *item};
  }
  return comparison;
}

Comparison compare_texts(const h5::TextColumn& actual, const h5::TextColumn& expected) {
  const Shape& shape = actual.shape();
  const Index at_once =
      std::clamp<Index>((8 << 20) / std::max(actual.element_bytes(), expected.element_bytes()), 1, 1 << 14);
  Comparison comparison{.compared = element_count(shape), .is_text = true};
  const Partition tiles(whole(shape), run_tile(shape, at_once));
  for (Index tile = 0; tile < tiles.size() && comparison.compared > 0; ++tile) {
    const std::array<std::vector<std::string>, 2> texts{actual.read(tiles[tile]), expected.read(tiles[tile])};
    for (Index i = 0; i < tiles[tile].size(); ++i) {
      if (texts[0][i] == texts[1][i] || comparison.differing++ > 0) continue;
      comparison.worst_place = unravel(offset_of(tiles[tile].start, dense_strides(shape)) + i, shape);
      comparison.worst_actual = texts[0][i];
      comparison.worst_expected = texts[1][i];
      comparison.worst_error = std::numeric_limits<double>::infinity();
    }
  }
  return comparison;
}

}  // namespace crunch::diff
