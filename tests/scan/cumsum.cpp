#include "crunch/scan/cumsum.hpp"

#include <doctest/doctest.h>

#include "scan/stretches.hpp"

namespace crunch::test {
namespace {

/// The sums from the time `first` to `end`, from only the blocks that they lie in.
template <class T>
std::vector<T> sums_between(const std::vector<T>& terms, LineLayout lines, const Machine& machine,
                            Index first, Index end) {
  using Total = std::conditional_t<std::is_integral_v<T>, T, double>;
  const Index length = std::ssize(terms) / lines.count();
  const Cumsum cumsum(
      {{sizeof(T) == 8 && !std::is_integral_v<T>, false, std::is_integral_v<T> ? Exact::i64 : Exact::no},
       length,
       lines.inner},
      machine);
  const Index block = cumsum.block();
  const Buffer<T> all = on_device(terms);
  const Buffer<Total> totals("test::totals", lines.count() * ceil_div(length, block));
  const Buffer<Total> starts("test::starts", std::ssize(totals));
  if (length > block) cumsum.totals(default_space(), lines, {all.data(), 0, length}, totals.data());
  cumsum.starts(default_space(), lines, totals.data(), starts.data());
  const Index from = first / block * block;
  const Index to = std::min(round_up(end, block), length);
  const Buffer<T> part = on_device(times_between(terms, lines, from, to));
  const Buffer<Total> own =
      on_device(times_between(on_host(starts), lines, first / block, ceil_div(end, block)));
  const Buffer<T> sums("test::sums", lines.count() * (end - first));
  cumsum.sums(default_space(), lines, {part.data(), from, to - from}, length > block ? own.data() : nullptr,
              {sums.data(), first, end - first});
  const Buffer<T> at_once("test::sums", std::ssize(sums));
  const Buffer<std::byte> work("test::work", cumsum.work_bytes(lines.count()));
  cumsum(default_space(), lines, all.data(), work.data(), {at_once.data(), first, end - first});
  CHECK(same_bits(on_host(at_once), on_host(sums)));
  return on_host(sums);
}

const std::vector<std::pair<LineLayout, Index>> summed_shapes{
    {{1, 1}, 1},     {{300, 1}, 7},    {{37, 1}, 100},    {{5, 1}, 1500},  {{2, 1}, 70000},
    {{1, 1}, 33001}, {{9, 40}, 3},     {{3, 3}, 700},     {{1, 2}, 40001}, {{2, 19}, 2100},
    {{1, 70}, 9000}, {{1, 520}, 1100}, {{1, 1}, 1100000}, {{1, 8}, 5000}};

TEST_CASE_TEMPLATE("running sums of whole numbers are exact, in any part of any layout", T, f32, f64,
                   std::int64_t) {
  Random random(1);
  for (const auto& [lines, length] : summed_shapes) {
    std::vector<T> terms(lines.count() * length);
    for (T& term : terms) term = static_cast<T>(random.between(-9, 9));
    std::vector<T> exact = terms;
    for (Index i = 0; i < std::ssize(exact); ++i) {
      if (i / lines.inner % length > 0) exact[i] += exact[i - lines.inner];
    }
    for (const Machine& machine : machines()) {
      const Index first = random.coin() ? 0 : random.between(0, length - 1);
      const Index end = first == 0 ? length : random.between(first + 1, length);
      CHECK(sums_between(terms, lines, machine, first, end) == times_between(exact, lines, first, end));
    }
  }
}

TEST_CASE("a running sum stays at a zero, never falls at a positive term, and has the same bits in parts") {
  Random random(2);
  for (const auto& [lines, length] : summed_shapes) {
    std::vector<double> terms(lines.count() * length);
    for (double& term : terms) term = random.coin() ? 0 : random.coin() ? 1e-15 : random.unit();
    for (const Machine& machine : machines()) {
      const std::vector<double> sums = sums_between(terms, lines, machine, 0, length);
      Index faults = 0;
      for (Index i = 0; i < std::ssize(sums); ++i) {
        const double before = i / lines.inner % length > 0 ? sums[i - lines.inner] : 0;
        if (terms[i] == 0 ? sums[i] != before : sums[i] < before) ++faults;
      }
      CHECK(faults == 0);
      const Index first = random.between(length * 9 / 10, length - 1);
      CHECK(same_bits(sums_between(terms, lines, machine, first, length),
                      times_between(sums, lines, first, length)));
    }
  }
}

}  // namespace
}  // namespace crunch::test
