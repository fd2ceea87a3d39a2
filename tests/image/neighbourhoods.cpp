#include <doctest/doctest.h>

#include <algorithm>

#include "crunch/image/neighbourhood.hpp"
#include "team/samples.hpp"

namespace crunch::test {
namespace {

Shape place_of(Index flat, const Shape& shape) {
  Shape place(shape.size());
  for (Index axis = std::ssize(shape) - 1; axis >= 0; flat /= shape[axis--]) place[axis] = flat % shape[axis];
  return place;
}

/// By stepping back over the ends until it is inside. Negative beyond a constant edge.
Index inside(Index place, Index extent, Edge edge) {
  while (place < 0 || place >= extent) {
    if (edge == Edge::constant) return -1;
    if (edge == Edge::nearest || extent == 1) return std::clamp<Index>(place, 0, extent - 1);
    if (edge == Edge::wrap) place += place < 0 ? extent : -extent;
    if (edge == Edge::reflect) place = place < 0 ? -1 - place : 2 * extent - 1 - place;
    if (edge == Edge::mirror) place = place < 0 ? -place : 2 * extent - 2 - place;
  }
  return place;
}

/// Small whole numbers, so that every sum is exact.
struct Neighbourhoods {
  Shape shape;
  NeighbourhoodOptions options;

  [[nodiscard]] double statistic(std::vector<double> values, const std::vector<double>& weights) const {
    double sum = 0;
    for (std::size_t i = 0; i < values.size(); ++i) sum += values[i] * weights[i];
    if (options.is_sum()) return options.statistic == Statistic::mean ? sum / double(values.size()) : sum;
    std::ranges::sort(values);
    return options.statistic == Statistic::maximum ? values.back() : values[options.rank];
  }

  [[nodiscard]] std::vector<double> expected(std::vector<double> x) const {
    for (const Footprint& footprint : options.footprints) {
      std::vector<Shape> steps;
      std::vector<double> weights;
      for (Index t = 0; t < element_count(footprint.shape); ++t) {
        if (!footprint.weights.empty() && footprint.weights[t] == 0) continue;
        steps.push_back(place_of(t, footprint.shape));
        weights.push_back(footprint.weights.empty() ? 1 : footprint.weights[t]);
      }
      std::vector<double> y(x.size());
      std::vector<double> values(steps.size());
      for (Index i = 0; i < std::ssize(x); ++i) {
        const Shape place = place_of(i, shape);
        for (std::size_t t = 0; t < steps.size(); ++t) {
          Index flat = 0;
          for (std::size_t axis = 0; axis < shape.size() && flat >= 0; ++axis) {
            const Index shift = footprint.shape[axis] > 1 ? steps[t][axis] - options.before[axis] : 0;
            const Index own = inside(place[axis] + shift, shape[axis], options.edges[axis]);
            flat = own < 0 ? -1 : flat * shape[axis] + own;
          }
          values[t] = flat < 0 ? options.fill : x[flat];
        }
        y[i] = statistic(values, weights);
      }
      x = y;
    }
    return x;
  }

  /// The filter is given no more of the first axis than the rows from `first` to `end` may need.
  template <class T>
  void run_rows(const NeighbourhoodFilter& filter, const T* in, T* out, Index first, Index end) const {
    const Index row = element_count(shape) / shape[0];
    const Index reach = options.window()[0] - 1;
    const Index margin = options.edges[0] == Edge::wrap && reach > 0 ? shape[0] : reach;
    const Index held = std::max<Index>(first - margin, 0);
    ArrayPart<const void> from{in + held * row, Shape(shape.size()), shape};
    from.start[0] = held;
    from.shape[0] = std::min(end + margin, shape[0]) - held;
    ArrayPart<void> to{out + first * row, Shape(shape.size()), shape};
    to.start[0] = first;
    to.shape[0] = end - first;
    filter(default_space(), from, to);
  }

  /// In two parts along the first axis. Returns the name of the plan.
  template <class T>
  std::string check(Type type, Random& random, const std::vector<Machine>& all = machines()) const {
    std::vector<double> x(element_count(shape));
    for (double& value : x) value = static_cast<double>(random.between(std::is_signed_v<T> ? -99 : 0, 99));
    const std::vector<double> exact = expected(x);
    const Buffer<T> in = on_device(std::vector<T>(x.begin(), x.end()));
    const Index row = std::ssize(x) / shape[0];
    std::string plan;
    for (const Machine& machine : all) {
      NeighbourhoodFilter filter(type, shape, shape, options, machine);
      filter.reserve(default_space());
      plan = filter.describe();
      INFO(type.name(), " ", to_string(shape), " under ", to_string(options.window()), " by ", plan);
      const Buffer<T> out = on_device(std::vector<T>(x.size(), T{111}));
      const Index cut = shape.size() == 1 || row >= channel_limit ? random.between(0, shape[0]) : 0;
      run_rows(filter, in.data(), out.data(), cut, shape[0]);
      run_rows(filter, in.data(), out.data(), 0, cut);
      CHECK(on_host(out) == std::vector<T>(exact.begin(), exact.end()));
    }
    return plan;
  }
};

Neighbourhoods with_footprints(Random& random, const Shape& shape, Statistic statistic,
                               const std::vector<Footprint>& footprints) {
  NeighbourhoodOptions options{statistic, footprints, Shape(shape.size())};
  const Shape window = options.window();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    options.before[axis] = random.between(0, window[axis] - 1);
    options.edges.push_back(static_cast<Edge>(random.between(0, 4)));
  }
  options.fill = footprints.size() > 1 && options.is_sum() ? 0 : 7;
  const auto zeros = std::ranges::count(footprints[0].weights, 0);
  if (statistic == Statistic::rank) options.rank = random.between(0, element_count(window) - zeros - 1);
  return {shape, options};
}

Footprint with_weights(Random& random, const Shape& shape) {
  Footprint footprint{shape, {1}};
  while (std::ssize(footprint.weights) < element_count(shape))
    footprint.weights.push_back(static_cast<double>(random.between(-2, 2)));
  return footprint;
}

constexpr Type in_single{};
constexpr Type in_double{.is_double = true};

TEST_CASE("every statistic is right at every edge, in any rank") {
  Random random(1);
  for (int turn = 0; turn < 72; ++turn) {
    Shape shape(random.between(1, 4));
    Shape window;
    for (Index& extent : shape) {
      extent = random.log_between(1, std::pow(6000, 1.0 / static_cast<double>(shape.size())));
      window.push_back(random.coin() ? 1 : random.between(2, 12 / std::ssize(shape)));
    }
    const auto statistic = static_cast<Statistic>(turn % 6);
    Footprint footprint = with_weights(random, window);
    if (statistic == Statistic::mean) footprint.weights.clear();
    const Neighbourhoods job = with_footprints(random, shape, statistic, {footprint});
    if (turn / 6 % 2 == 0) job.check<f32>(in_single, random);
    if (turn / 6 % 2 == 1) job.check<f64>(in_double, random);
    if (!job.options.is_sum() && turn % 4 == 0) job.check<std::uint32_t>({.exact = Exact::u32}, random);
    if (!job.options.is_sum() && turn % 4 == 1) job.check<std::int64_t>({.exact = Exact::i64}, random);
  }
}

TEST_CASE("squares have their medians, over several tiles and with channels") {
  Random random(2);
  for (const Index side : {3, 5, 7}) {
    for (const Shape& shape : {Shape{2, 70, 141, 1}, {1, 9, 4, 3}}) {
      Neighbourhoods job = with_footprints(random, shape, Statistic::rank, {{{1, side, side, 1}}});
      job.options.rank = side * side / 2;
      CHECK(job.check<f32>(in_single, random).starts_with("median of"));
      if (shape[0] == 1) job.check<f64>(in_double, random);
    }
  }
}

TEST_CASE("a separable filter takes both axes in one box") {
  Random random(3);
  const std::vector<Footprint> weighted{{{5, 1}, {1, 2, 3, 2, 1}}, with_weights(random, {1, 25})};
  with_footprints(random, {90, 300}, Statistic::weighted_sum, weighted).check<f32>(in_single, random);
  with_footprints(random, {40, 150}, Statistic::weighted_sum, weighted).check<f64>(in_double, random);
  with_footprints(random, {70, 150}, Statistic::maximum, {{{19, 1}}, {{1, 8}}}).check<f32>(in_single, random);
  with_footprints(random, {50, 40}, Statistic::weighted_sum, {{{3, 1}, {-1, 0, 1}}})
      .check<f32>(in_single, random);
}

TEST_CASE("a GPU walks down strips of a picture, with any short lines of weights") {
  Random random(6);
  for (const Index most : {2, 9, 9, 10, 17, 17, 18, 33}) {
    const Shape shape{random.between(1, 2), random.log_between(2, 80), random.log_between(32, 400)};
    Shape sides{most, random.between(2, most)};
    if (random.coin()) std::swap(sides[0], sides[1]);
    const std::vector lines{with_weights(random, {1, sides[0], 1}), with_weights(random, {1, 1, sides[1]})};
    const Neighbourhoods job = with_footprints(random, shape, Statistic::weighted_sum, lines);
    CHECK(job.check<f32>(in_single, random).starts_with("sums down strips"));
  }
}

TEST_CASE("sums of floats keep subnormal values, infinities and NaN") {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  std::vector<float> x(300, std::numeric_limits<float>::denorm_min());
  std::fill(x.begin() + 200, x.end(), -0x1p125F);
  x[40] = -infinity;
  x[90] = std::numeric_limits<float>::quiet_NaN();
  const Shape shape{300};
  NeighbourhoodOptions options{.before = Shape{0}, .edges = std::vector<Edge>(1, Edge::constant)};
  options.footprints.push_back({Shape{2}, std::vector<double>{1, 3}});
  const Buffer<float> in = on_device(x);
  x.push_back(0);
  for (const Machine& machine : machines()) {
    NeighbourhoodFilter filter(in_single, shape, shape, options, machine);
    filter.reserve(default_space());
    const Buffer<float> out = on_device(std::vector<float>(300));
    filter(default_space(), {in.data(), Shape{0}, shape}, {out.data(), Shape{0}, shape});
    const std::vector<float> y = on_host(out);
    for (int i = 0; i < 300; ++i) {
      const auto exact = static_cast<float>(double{x[i]} + 3 * double{x[i + 1]});
      CHECK((y[i] == exact || (std::isnan(y[i]) && std::isnan(exact))));
    }
  }
}

TEST_CASE("long lines take several passes") {
  Random random(4);
  for (const Statistic statistic : {Statistic::mean, Statistic::minimum}) {
    with_footprints(random, {9000}, statistic, {Footprint{Shape{random.between(33, 130)}}})
        .check<f64>(in_double, random);
    with_footprints(random, {60, 40}, statistic, {{{random.between(33, 200), 1}}})
        .check<f64>(in_double, random);
  }
}

TEST_CASE("a large footprint has its ranks, along any axis and with gaps") {
  Random random(7);
  Footprint ring{{9, 21}, std::vector<double>(189, 1)};
  std::fill_n(ring.weights.begin() + 90, 5, 0);
  const std::vector<Machine> own{this_machine()};
  for (const auto& [shape, footprint] : {std::pair{Shape{5000}, Footprint{Shape{65}}},
                                         {Shape{90, 37}, Footprint{{40, 1}}},
                                         {Shape{70, 3}, Footprint{{101, 1}}},
                                         {Shape{20, 50}, ring}}) {
    const Neighbourhoods job = with_footprints(random, shape, Statistic::rank, {footprint});
    CHECK(job.check<f32>(in_single, random, own).starts_with(on_gpu ? "bisection" : "sliding ranks"));
    job.check<std::int64_t>({.exact = Exact::i64}, random, own);
  }
}

TEST_CASE("a footprint that fits no scratch is read from memory") {
  Random random(5);
  const std::vector<Machine> small{Machine{.scratch_bytes = 1000}};
  for (const Statistic statistic : {Statistic::sparse_sum, Statistic::maximum, Statistic::rank}) {
    const Neighbourhoods job =
        with_footprints(random, {7, 135, 2}, statistic, {with_weights(random, {3, 4, 1})});
    CHECK(job.check<f32>(in_single, random, small).ends_with("direct"));
    job.check<f64>(in_double, random, small);
  }
}

}  // namespace
}  // namespace crunch::test
