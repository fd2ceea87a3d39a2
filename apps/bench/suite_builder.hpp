#pragma once

#include <algorithm>
#include <functional>
#include <random>

#include "suites.hpp"

namespace crunch::bench {

/// Collects the cases of one suite in one type.
class Builder {
 public:
  Builder(const SuiteOptions& options, Type type, std::vector<Case>& cases)
      : options_(options), type_(type), random_(options.seed), cases_(cases) {}

  /// Draws from [least, most] until `accept` agrees.
  Index uniform(Index least, Index most, const std::function<bool(int)>& accept = [](int) { return true; }) {
    while (true) {
      const Index value = least + static_cast<Index>(random_() % (most - least + 1));
      if (accept(static_cast<int>(value))) return value;
    }
  }

  Index log_uniform(double least, double most) {
    const double fraction = static_cast<double>(random_() >> 11) * 0x1p-53;
    return std::llround(least * std::pow(most / least, fraction));
  }

  void repeat(const std::function<void(int)>& draw) const {
    for (int i = 0; i < options_.draws; ++i) draw(i);
  }

  /// A transform over all axes of `item`.
  Case& transform(const Shape& item, const std::string& operation = "fft") {
    Case& job = add(operation, item, operation == "rfft" ? type_.real() : type_);
    for (int axis = 1; axis <= std::ssize(item); ++axis) job.fft.axes.push_back(axis);
    return job;
  }

  /// Each option that `operation` takes, and then all of them. The input of --length is a tenth shorter.
  void with_options(const Shape& lengths, const std::string& operation = "fft") {
    Shape shorter = lengths;
    for (Index& extent : shorter) extent -= ceil_div(extent, 10);
    if (operation == "fft") transform(lengths).fft.centered = true;
    if (operation == "fft") transform(lengths).fft.shift = true;
    transform(lengths, operation).is_tapered = true;
    transform(shorter, operation).fft.lengths = lengths;
    transform(lengths, operation).fft.keep = Keep::abs;
    Case& all = transform(shorter, operation);
    all.is_tapered = true;
    all.fft = {.axes = all.fft.axes, .lengths = lengths, .centered = operation == "fft", .keep = Keep::abs};
  }

  /// A transform of `length` along the middle axis of `outer` arrays.
  void strided(Index outer, Index length) {
    const Index inner = round_up(ceil_div(options_.bytes, outer * length * type_.bytes()), 16);
    cases_.push_back(
        {.operation = "fft", .type = type_, .shape = {outer, length, inner}, .fft = {.axes = {1}}});
  }

  void gemv(Index rows, Index columns, int turn) {
    add("gemv", {rows, columns}, type_).op = "ntc"[turn % (type_.is_complex ? 3 : 2)];
  }

  void shared_gemv(Index side) {
    cases_.push_back({.operation = "gemv",
                      .type = type_,
                      .shape = {1, side, side},
                      .vectors = options_.bytes / (8 * side * type_.bytes())});
  }

  void gram(Index rows, Index columns) { add("gram", {rows, columns}, type_); }

  /// At a quarter of the suite's bytes, since the peers are slow.
  void matrices(const std::string& operation, Index rows, Index columns) {
    Index& items = add(operation, {rows, columns}, type_).shape[0];
    items = ceil_div(items, 4);
  }

  /// A product whose three matrices take as much as those of a square one.
  void oblong(Index rows, Index inner, Index columns) {
    Case& job = add("matmul", {rows, inner}, type_);
    job.shape[0] =
        ceil_div(3 * options_.bytes, 4 * (rows * inner + inner * columns + rows * columns) * type_.bytes());
    job.columns = columns;
  }

  /// At a sixteenth of the suite's bytes, since these take many steps for each.
  void decompositions(const std::string& operation, Index rows, Index columns) {
    Index& items = add(operation, {rows, columns}, type_).shape[0];
    items = ceil_div(items, 16);
  }

  /// Arrays of `channels`, each of 2^19 samples on a GPU.
  void spectrum(const std::string& operation, Index channels, Index segment, bool time_last) {
    const Index samples = std::max(segment, options_.bytes >> 11);
    Case& job = add(operation, time_last ? Shape{channels, samples} : Shape{samples, channels}, type_);
    job.segment = segment;
    job.time_last = time_last;
  }

  /// Recordings of 2^22 samples on a GPU. The longer of the input and the result has the suite's bytes.
  void filter(Index taps, Index up = 1, Index down = 1) {
    Case& job = add("filter", {std::max<Index>(options_.bytes >> 8, 1 << 20)}, type_);
    job.shape[1] = job.shape[1] * std::min(up, down) / up;
    job.taps = taps;
    job.up = up;
    job.down = down;
  }

  /// `ifft(fft(x) * h)`, or its real form.
  Case& circular(Index length) { return add("circular", {length}, type_); }

  void median(Index terms, bool is_last) {
    add("median", is_last ? Shape{terms} : Shape{terms, 129}, type_).time_last = is_last;
  }

  void few(const std::string& operation, Index items, Index rows, Index columns) {
    cases_.push_back({.operation = operation, .type = type_, .shape = {items, rows, columns}});
  }

  /// One matrix with a quarter of the suite's bytes.
  void tall(const std::string& operation, Index columns) {
    few(operation, 1, std::max(options_.bytes / (4 * columns * type_.bytes()), 2 * columns), columns);
  }

  void single(const std::string& operation, Index rows, Index columns, char op = 'n') {
    cases_.push_back({.operation = operation, .type = type_, .shape = {1, rows, columns}, .op = op});
  }

  /// Items of `row` elements a row, until there are `fraction` times the suite's bytes.
  void ragged(const std::string& operation, const Shape& row, double fraction,
              const std::function<Index()>& draw_rows) {
    Case job{.operation = operation, .type = type_, .shape = row};
    Index rows = 0;
    while (static_cast<double>(rows * element_count(row) * type_.bytes()) <
           fraction * static_cast<double>(options_.bytes)) {
      rows += job.lengths.emplace_back(draw_rows());
    }
    job.shape.insert(job.shape.begin(), rows);
    cases_.push_back(job);
  }

  /// A function of items, and of further operands that are broadcast. Their extents of -1 are the first's.
  void elementwise(const std::string& function, const Shape& item, Shape second = {}) {
    Case& job = add("elementwise", item, type_);
    job.function = function;
    for (Index back = 1; back <= std::ssize(second); ++back) {
      if (second.end()[-back] < 0) second.end()[-back] = job.shape.end()[-back];
    }
    job.second = second;
  }

  /// The extent -1 of `shape` is as long as the suite's bytes allow.
  Case& along(const std::string& operation, const std::string& function, Shape shape, const Shape& axes) {
    *std::ranges::find(shape, -1) = ceil_div(options_.bytes, -element_count(shape) * type_.bytes());
    return cases_.emplace_back(
        Case{.operation = operation, .type = type_, .shape = shape, .function = function, .second = axes});
  }

 private:
  Case& add(const std::string& operation, Shape item, Type type) {
    item.insert(item.begin(), ceil_div(options_.bytes, element_count(item) * type.bytes()));
    return cases_.emplace_back(Case{.operation = operation, .type = type, .shape = item});
  }

  const SuiteOptions& options_;
  Type type_;
  std::mt19937_64 random_;
  std::vector<Case>& cases_;
};

struct Suite {
  std::string name;
  std::vector<Type> types;
  std::function<void(Builder&)> build;
};

inline constexpr Type real_single{false, false};
inline constexpr Type real_double{true, false};
inline constexpr Type complex_single{false, true};
inline constexpr Type complex_double{true, true};

inline void powers_of_two(Index least, Index most, const std::function<void(Index)>& add) {
  for (Index n = least; n <= most; n *= 2) add(n);
}

[[nodiscard]] inline std::vector<Suite> joined(std::initializer_list<std::vector<Suite>> groups) {
  std::vector<Suite> all;
  for (const auto& group : groups) all.insert(all.end(), group.begin(), group.end());
  return all;
}

/// Transforms, spectra and filters; image filters and the DCT; products, factors and decompositions.
[[nodiscard]] std::vector<Suite> signal_suites();
[[nodiscard]] std::vector<Suite> image_suites();
[[nodiscard]] std::vector<Suite> algebra_suites();
/// Sorts, quantiles and bins.
[[nodiscard]] std::vector<Suite> order_suites();
[[nodiscard]] std::vector<Suite> scan_suites();

}  // namespace crunch::bench
