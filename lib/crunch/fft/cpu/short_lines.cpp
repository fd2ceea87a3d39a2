#include "crunch/fft/cpu/short_lines.hpp"

#include "crunch/fft/detail/team/butterfly.hpp"
#include "crunch/team/cpu/pack.hpp"

namespace crunch::detail {
namespace {

template <class R, int N>
void transform_packs(ShortLines<R> lines, int packs) {
  constexpr int width = Pack<R>::width;
  constexpr int block = width / 2;
  for (; packs > 0;
       --packs, lines.in += width * lines.distances[0], lines.out += width * lines.distances[1]) {
    Complex<Pack<R>> points[N];
    Pack<R> rows[width];
    // The last block overlaps the one before it.
    CRUNCH_UNROLL
    for (int start = 0; start < N; start += block) {
      const int first = std::min(start, N - block);
      CRUNCH_UNROLL
      for (int l = 0; l < width; ++l) rows[l] = Pack<R>::load(lines.in + l * lines.distances[0] + 2 * first);
      transpose(rows);
      CRUNCH_UNROLL
      for (int i = 0; i < block; ++i)
        points[first + i] = lines.direction.enter(Complex<Pack<R>>{rows[2 * i], rows[2 * i + 1]});
    }
    butterfly<R, N>(points);
    CRUNCH_UNROLL
    for (int start = 0; start < N; start += block) {
      const int first = std::min(start, N - block);
      CRUNCH_UNROLL
      for (int i = 0; i < block; ++i) {
        const Complex<Pack<R>> bin = lines.direction.leave(points[first + i]);
        rows[2 * i] = bin.re;
        rows[2 * i + 1] = bin.im;
      }
      transpose(rows);
      CRUNCH_UNROLL
      for (int l = 0; l < width; ++l) rows[l].store(lines.out + l * lines.distances[1] + 2 * first);
    }
  }
}

}  // namespace

template <class R>
bool is_short_line(Index length) {
  return 2 * length >= Pack<R>::width && length <= max_butterfly;
}

template <class R>
void transform_short_lines(int length, const ShortLines<R>& lines, int packs) {
  with_constant<Pack<R>::width / 2, max_butterfly + 1>(
      length, [&]<int N>(Constant<N>) { transform_packs<R, N>(lines, packs); });
}

template bool is_short_line<float>(Index);
template bool is_short_line<double>(Index);
template void transform_short_lines(int, const ShortLines<float>&, int);
template void transform_short_lines(int, const ShortLines<double>&, int);

}  // namespace crunch::detail
