// The ends of a long line, with neighbouring places in each pack. They give the bits of the scalar steps.

#include "crunch/cosine/detail/ends.hpp"

#include "crunch/cosine/cpu/runs.hpp"

namespace crunch::detail {
namespace {

template <class R>
int move_samples(const CosineEnd<R> end, Index start, Tile<int> places) {
  constexpr int width = Pack<R>::width;
  R* const first = &end.points->re + start;
  R* const last = first + end.lines.makhoul.length() - 1;
  const Pack<R> sign(end.lines.makhoul.is_sine() ? R{-1} : R{1});
  int j = places.begin;
  for (; j + 2 * width <= places.end; j += 2 * width) {
    if (end.is_before) {
      const auto [even, odd] = load_pairs(end.lines.in + start + j);
      even.store(first + j / 2);
      store_run(sign * odd, last - j / 2, -1);
    } else {
      store_zipped<R>({Pack<R>::load(first + j / 2), sign * load_run(last - j / 2, -1)},
                      end.lines.out + start + j);
    }
  }
  return j;
}

/// No pair among the `places` is its own mirror.
template <class R>
int move_pairs(const CosineEnd<R> end, Index start, Tile<int> places) {
  using Point = Complex<Pack<R>>;
  constexpr int width = Pack<R>::width;
  const int n = end.lines.makhoul.length();
  const int up = end.lines.bin_stride();
  Complex<R>* const bins = end.points + start / 2;
  int k = places.begin;
  for (; k + width <= places.end; k += width) {
    const auto weights =
        end.weights.at(k, [](const R* plane) CRUNCH_INLINED { return Pack<R>::load(plane); });
    R* const own = &bins[k].re;
    R* const mirrors = &bins[n / 2 - k + 1 - width].re;
    if (end.is_before) {
      const R* const y = end.lines.in + start + end.lines.first_bin();
      const Point low{load_run(y + up * k, up), -load_run(y + up * (n - k), -up)};
      const Point high{load_run(y + up * (n / 2 - k), -up), -load_run(y + up * (n / 2 + k), up)};
      store_zipped(backwards(weights.low(low, high)), mirrors);
      store_zipped(weights.high(high, low), own);
    } else {
      R* const y = end.lines.out + start + end.lines.first_bin();
      const MirrorPair<Pack<R>> pair{load_pairs(own), backwards(load_pairs(mirrors))};
      const Point low = weights.low(pair.low, pair.high);
      const Point high = weights.high(pair.high, pair.low);
      store_run(low.re, y + up * k, up);
      store_run(-low.im, y + up * (n - k), -up);
      store_run(high.re, y + up * (n / 2 - k), -up);
      store_run(-high.im, y + up * (n / 2 + k), up);
    }
  }
  return k;
}

}  // namespace

template <class R>
Tile<int> move_in_packs(const CosineEnd<R>& end, int line, Tile<int> places) {
  const Index start = end.lines.start(line);
  if (end.moves_samples()) return {places.begin, move_samples(end, start, places), true};
  places = {std::max(places.begin, 1), std::min(places.end, end.lines.makhoul.pairs() - 1), true};
  return {places.begin, move_pairs(end, start, places), true};
}

template Tile<int> move_in_packs(const CosineEnd<float>&, int, Tile<int>);
template Tile<int> move_in_packs(const CosineEnd<double>&, int, Tile<int>);

}  // namespace crunch::detail
