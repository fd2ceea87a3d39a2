#include "crunch/selection/select.hpp"

#include <doctest/doctest.h>

#include "crunch/selection/median.hpp"
#include "selection/rows.hpp"

namespace crunch::test {
namespace {

/// Rows, with three ranks for each and the values there.
template <class T>
struct RankedRows {
  static constexpr Index queries = 3;

  SelectOptions options;
  Index rows;
  std::vector<T> values;
  std::vector<Index> ranks{};
  std::vector<T> exact{};

  RankedRows(Random& random, Index rows, Index terms)
      : options{ordered_type<T>, terms, queries, random.coin()},
        rows(rows),
        values(varied_rows<T>(random, rows, terms)) {
    for (Index row = 0; row < rows; ++row) {
      std::vector<T> own(values.begin() + row * terms, values.begin() + (row + 1) * terms);
      std::ranges::sort(own, comes_before);
      if (options.spreads_nan && own.back() != own.back()) std::ranges::fill(own, T{own.back()});
      for (const Index rank : {(terms - 1) / 2, random.between(0, terms - 1), random.coin() ? -1 : terms}) {
        const Index within = std::clamp<Index>(ranks.emplace_back(rank), 0, terms - 1);
        exact.insert(exact.end(), {own[within], own[std::min(within + 1, terms - 1)]});
      }
    }
  }

  [[nodiscard]] std::vector<T> laid_out(const Shape& strides, Index first, Index terms) const {
    std::vector<T> stored(rows * terms);
    for (Index row = 0; row < rows; ++row) {
      for (Index i = 0; i < terms; ++i)
        stored[row * strides[0] + i * strides[1]] = values[row * options.terms + first + i];
    }
    return stored;
  }

  [[nodiscard]] std::vector<T> selected(const Machine& machine, const Shape& strides) const {
    const Buffer<T> x = on_device(laid_out(strides, 0, options.terms));
    const Buffer<Index> wanted = on_device(ranks);
    const Buffer<T> out = on_device(std::vector<T>(exact.size()));
    Select select(options, machine);
    select.reserve(default_space(), rows);
    select(default_space(), {x.data(), {rows, options.terms}, strides},
           dense<const Index>(wanted.data(), {rows, queries}), out.data());
    return on_host(out);
  }
};

TEST_CASE_TEMPLATE("selected values are those of a sort, along either axis", T, f32, f64, std::int32_t) {
  Random random(sizeof(T));
  Shape lengths{1, 2, 12, 13, 32, 33, 1024, 1025, 4097};
  for (int draw = 0; draw < 4; ++draw) lengths.push_back(random.log_between(8, 12000));
  for (const Index terms : lengths) {
    const RankedRows<T> rows(random, 11, terms);
    for (const Machine& machine : machines()) {
      const Shape strides = random.coin() ? Shape{terms, 1} : Shape{1, rows.rows};
      INFO(terms, " terms at a stride of ", strides[1], machine.is_cpu ? " on a CPU" : " on a GPU");
      CHECK(same_values(rows.selected(machine, strides), rows.exact));
    }
  }
}

TEST_CASE("teams share a long item, or each take one") {
  Random random(3);
  const RankedRows<f32> rows(random, 3, 140'000);
  CHECK(same_values(rows.selected(this_machine(), {1, 3}), rows.exact));
  CHECK(launches_kernel("crunch::select::count", [&] {
    CHECK(same_values(rows.selected(machines().back(), {140'000, 1}), rows.exact));
  }));
}

TEST_CASE_TEMPLATE("a search by digits takes its terms in steps", T, f32, f64, std::int64_t) {
  Random random(4);
  constexpr Index step = 2 * DigitSearch::block;
  for (const int digit_bits : {8, 11, 13}) {
    const RankedRows<T> rows(random, 5, random.between(step + 1, 2 * step));
    const Buffer<Index> ranks = on_device(rows.ranks);
    const Buffer<DigitSearch::Progress> progress =
        on_device(std::vector<DigitSearch::Progress>(rows.ranks.size()));
    const Buffer<T> out = on_device(std::vector<T>(rows.exact.size()));
    DigitSearch search(rows.options, digit_bits, digit_bits == 11 ? this_machine() : machines().back());
    search.reserve(default_space(), rows.rows);
    for (int round = 0; round < search.rounds(); ++round) {
      for (const Index first : {Index{0}, step}) {
        const Index terms = std::min(step, rows.options.terms - first);
        const Buffer<T> x = on_device(rows.laid_out({terms, 1}, first, terms));
        search(default_space(),
               {round, x.data(), terms, first, dense<const Index>(ranks.data(), {rows.rows, 3}),
                progress.data()},
               round + 1 < search.rounds() ? static_cast<void*>(progress.data()) : out.data());
      }
    }
    INFO("digits of ", digit_bits);
    CHECK(same_values(on_host(out), rows.exact));
  }
}

TEST_CASE_TEMPLATE("the median is the mean of the middle values, or NaN", R, f32, f64) {
  Random random(1);
  for (const Index terms : {1, 2, 25, 300, 1025, 5000}) {
    const std::vector<R> values = varied_rows<R>(random, 5, terms);
    std::vector<R> exact;
    for (auto row = values.begin(); row != values.end(); row += terms) {
      std::vector<R> own(row, row + terms);
      std::ranges::sort(own, comes_before);
      const R middle = terms % 2 == 1 ? own[terms / 2] : (own[terms / 2 - 1] + own[terms / 2]) / 2;
      exact.push_back(std::isnan(own.back()) ? own.back() : middle);
    }
    const Buffer<R> x = on_device(values);
    for (const Machine& machine : machines()) {
      const Buffer<R> out = on_device(std::vector<R>(5, 99));
      median<R>(default_space(), dense<const R>(x.data(), {5, terms}), dense(out.data(), {5}), machine);
      INFO(terms, " terms");
      CHECK(same_values(on_host(out), exact));
    }
  }
}

}  // namespace
}  // namespace crunch::test
