#include "crunch/ragged/ragged.hpp"

#include <doctest/doctest.h>

#include <numeric>

#include "blas/reference.hpp"
#include "fft/transformed.hpp"

namespace crunch::test {
namespace {

/// Random items of `width` elements a row, with a vector each and an addend for each result.
template <class In, class Out>
class Items {
 public:
  Items(Random& random, const RaggedQueue& queue, const Shape& rows, Index width) : width_(width) {
    for (const Index count : rows) {
      offsets_.push_back(offsets_.back() + count);
      result_offsets_.push_back(result_offsets_.back() + queue.result_size(count));
    }
    values_ = random.values<In>(offsets_.back() * width);
    addends_ = random.values<Out>(result_offsets_.back());
    vectors_ = random.values<Out>(std::ssize(rows) * width);
  }

  /// Slabs of `per_slab` items go through a pool that holds `depth` of the largest.
  [[nodiscard]] std::vector<Out> run(RaggedQueue queue, Index per_slab, Index depth) const {
    const ExecutionSpace& space = default_space();
    const auto values = on_device(values_);
    const auto addends = on_device(addends_);
    const auto vectors = on_device(vectors_);
    const auto results = on_device(poison<Out>(result_offsets_.back()));
    Index longest = 0;
    Shape slab_bytes(ceil_div(count(), per_slab));
    for (Index item = 0; item < count(); ++item) {
      longest = std::max(longest, rows(item));
      slab_bytes[item / per_slab] += queue.pool_bytes(rows(item));
    }
    queue.reserve(space, depth * *std::max_element(slab_bytes.begin(), slab_bytes.end()), longest);
    Index ticket = 0;
    for (Index first = 0; first < count(); first += per_slab) {
      const auto begin = offsets_.begin() + first;
      ticket = queue.submit(space, {{begin, begin + std::min(per_slab, count() - first) + 1},
                                    values.data(),
                                    results.data() + result_offsets_[first],
                                    addends.data() + result_offsets_[first],
                                    vectors.data() + first * width_,
                                    width_});
    }
    queue.finish(space, ticket);
    return on_host(results);
  }

  [[nodiscard]] Index count() const { return std::ssize(offsets_) - 1; }
  [[nodiscard]] Index rows(Index item) const { return offsets_[item + 1] - offsets_[item]; }
  [[nodiscard]] std::vector<In> values(Index item) const {
    return cut(values_, offsets_[item] * width_, offsets_[item + 1] * width_);
  }
  [[nodiscard]] std::vector<Out> vector(Index item) const {
    return cut(vectors_, item * width_, (item + 1) * width_);
  }
  [[nodiscard]] std::vector<Out> addend(Index item) const { return result(addends_, item); }
  [[nodiscard]] std::vector<Out> result(const std::vector<Out>& all, Index item) const {
    return cut(all, result_offsets_[item], result_offsets_[item + 1]);
  }

 private:
  template <class T>
  static std::vector<T> cut(const std::vector<T>& all, Index begin, Index end) {
    return {all.begin() + begin, all.begin() + end};
  }

  Index width_;
  Shape offsets_{0};
  Shape result_offsets_{0};
  std::vector<In> values_;
  std::vector<Out> addends_;
  std::vector<Out> vectors_;
};

template <class T>
double distance(const std::vector<T>& a, const std::vector<T>& b) {
  REQUIRE(a.size() == b.size());
  double squares = 0;
  for (std::size_t i = 0; i < a.size(); ++i)
    squares += norm(scalar_cast<c128>(a[i]) - scalar_cast<c128>(b[i]));
  return std::sqrt(squares);
}

template <class T>
double size_of(const std::vector<T>& values) {
  return distance(values, std::vector<T>(values.size()));
}

/// The results in one slab must be right, and have the same bits in small slabs and a small pool.
template <class In, class Out, class MakeQueue, class Check>
void check_queue(const Shape& rows, Index width, const MakeQueue& make_queue, const Check& check_item) {
  for (const Machine& machine : machines()) {
    Random random(18);
    const Items<In, Out> items(random, make_queue(machine), rows, width);
    const std::vector<Out> results = items.run(make_queue(machine), items.count(), 1);
    CHECK(same_bits(items.run(make_queue(machine), 2, 2), results));
    for (Index item = 0; item < items.count(); ++item) {
      INFO("an item of ", items.rows(item), " rows of ", width);
      check_item(items, item, items.result(results, item));
    }
  }
}

template <class In, class Out>
void check_fft(const FftOptions& options, const Shape& lengths) {
  const auto make_queue = [&](const Machine& machine) {
    return ragged_fft<Real<In>>({options, is_complex<In>}, machine);
  };
  check_queue<In, Out>(
      lengths, 1, make_queue, [&](const Items<In, Out>& items, Index item, const std::vector<Out>& result) {
        if (items.rows(item) == 0) {
          CHECK(same_bits(result, std::vector<Out>(options.lengths.empty() ? 0 : options.lengths[0])));
        } else {
          const auto expected =
              transformed<Out>(items.values(item), {items.rows(item)}, options, this_machine());
          CHECK(distance(result, expected) <= 2 * tolerance<In> * size_of(expected));
        }
      });
}

}  // namespace

TEST_CASE_TEMPLATE("a ragged transform equals the dense one on each item", R, float, double) {
  const Shape lengths{64,   0,   1, 251,  368, 64,   509,  7,    1021, 64,
                      2039, 251, 0, 9000, 368, 3067, 4093, 2039, 1021};
  check_fft<Complex<R>, Complex<R>>({Transform::ifft, {0}}, lengths);
  check_fft<R, Complex<R>>({Transform::rfft, {0}}, {64, 0, 7, 64, 1, 1000});
  check_fft<Complex<R>, R>({.axes = {0}, .lengths = {50}, .centered = true, .keep = Keep::abs},
                           {64, 0, 7, 64, 50});
}

TEST_CASE_TEMPLATE("a ragged Gram matrix equals the dense one on each item", T, f32, f64, c64, c128) {
  for (const Index n : {3, 40, 130}) {
    GramOptions options{.columns = n, .triangle = Triangle::lower, .alpha = {2, 0}, .beta = {-1, 0}};
    const Shape rows = n == 3 ? Shape{5, 0, 2048, 2049, 1, 7000, 4000} : Shape{70, 0, n == 40 ? 2100 : 9};
    const auto make_queue = [&](const Machine& machine) { return ragged_gram<T>(options, machine); };
    check_queue<T, T>(rows, n, make_queue,
                      [&](const Items<T, T>& items, Index item, const std::vector<T>& result) {
                        const auto a = on_device(items.values(item));
                        const auto c = on_device(items.addend(item));
                        options.rows = items.rows(item);
                        Gram<T> gram(options);
                        gram.reserve(default_space(), 1, options.rows);
                        gram(default_space(), dense<const T>(a.data(), {options.rows, n}), 0,
                             dense<const T>(c.data(), {n, n}), dense(c.data(), {n, n}));
                        CHECK(distance(result, on_host(c)) <=
                              4 * tolerance<T> * (std::pow(size_of(items.values(item)), 2) + n));
                      });
  }
}

TEST_CASE_TEMPLATE("a ragged gemv equals the dense one on each item", T, f32, f64, c64, c128) {
  for (const Index n : {0, 5, 100, 2100}) {
    GemvOptions options{.columns = n, .alpha = {2, 0}, .beta = {-1, 0}};
    const Shape rows = n <= 5 ? Shape{5, 0, 900, 1, 4000} : Shape{7, 0, 40};
    const auto make_queue = [&](const Machine& machine) { return ragged_gemv<T>(options, machine); };
    check_queue<T, T>(
        rows, n, make_queue, [&](const Items<T, T>& items, Index item, const std::vector<T>& result) {
          const auto a = on_device(items.values(item));
          const auto x = on_device(items.vector(item));
          const auto y = on_device(items.addend(item));
          options.rows = items.rows(item);
          Gemv<T> gemv(options);
          gemv.reserve(default_space(), 1);
          gemv(default_space(), dense<const T>(a.data(), {options.rows, n}), dense<const T>(x.data(), {n}),
               dense<const T>(y.data(), {options.rows}), dense(y.data(), {options.rows}));
          CHECK(distance(result, on_host(y)) <=
                4 * tolerance<T> * size_of(items.values(item)) * size_of(items.vector(item)));
        });
  }
}

}  // namespace crunch::test
