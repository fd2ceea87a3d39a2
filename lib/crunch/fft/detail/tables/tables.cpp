#include "crunch/fft/detail/tables/tables.hpp"

#include <bit>
#include <limits>

#include "crunch/team/detail/elementwise.hpp"

namespace crunch {
namespace {

template <class R>
struct FillRoots {
  Roots::Lookup root;
  Index n;
  Complex<R>* table;

  CRUNCH_INLINE void operator()(const Offsets<3>& at) const {
    table[at[0]] = scalar_cast<Complex<R>>(root(at[1] * at[2] % n));
  }
};

/// The powers are the products of the last two offsets of `axes`.
template <class R>
Buffer<Complex<R>> fill_roots(const ExecutionSpace& space, Index n, Index count, const BatchAxes<3>& axes) {
  const Roots roots(space, n);
  auto table = allocate<Complex<R>>(space, "crunch::fft::roots", count);
  launch_elementwise("crunch::fft::fill_roots", space, axes, FillRoots<R>{roots.lookup(), n, table.data()});
  wait_for(space);
  return table;
}

/// `unit_root(k, n)` rounded to `R`, for many k. The product of a coarse and a fine root takes a fraction of
/// the time, and is within `doubt` of it. Where all such numbers round alike, that settles the bits.
template <class R>
class RoundedRoots {
 public:
  explicit RoundedRoots(Index n)
      : n_(n), fine_bits_(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(n))) / 2) {
    const Index step = Index{1} << fine_bits_;
    for (Index k = 0; k < n; k += step) coarse_.push_back(unit_root(k, n));
    for (Index k = 0; k < step; ++k) fine_.push_back(unit_root(k, n));
  }

  Complex<R> operator()(Index k) const {
    constexpr long double doubt = 8 * std::numeric_limits<long double>::epsilon();
    const ExactRoot& a = coarse_[k >> fine_bits_];
    const ExactRoot& b = fine_[k & ((Index{1} << fine_bits_) - 1)];
    const ExactRoot root{a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
    const Complex<R> low = ExactRoot{root.re - doubt, root.im - doubt}.rounded<R>();
    const Complex<R> high = ExactRoot{root.re + doubt, root.im + doubt}.rounded<R>();
    return low == high ? low : unit_root(k, n_).rounded<R>();
  }

 private:
  Index n_;
  int fine_bits_;
  std::vector<ExactRoot> coarse_;
  std::vector<ExactRoot> fine_;
};

}  // namespace

template <class R>
void append_twiddles(std::vector<Complex<R>>& table, int radix, int span) {
  const RoundedRoots<R> root(Index{radix} * span);
  auto next = table.insert(table.end(), Index{radix - 1} * span, {});
  for (Index leg = 1; leg < radix; ++leg) {
    for (int k = 0; k < span; ++k) *next++ = root(leg * k);
  }
}

Roots::Roots(const ExecutionSpace& space, Index n)
    : fine_bits_(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(n))) / 2) {
  std::vector<c128> coarse;
  std::vector<c128> fine;
  const Index step = Index{1} << fine_bits_;
  for (Index k = 0; k < n; k += step) coarse.push_back(unit_root(k, n).rounded<double>());
  for (Index k = 0; k < step; ++k) {
    const ExactRoot root = unit_root(k, n);
    fine.push_back(ExactRoot{root.re - 1, root.im}.rounded<double>());
  }
  coarse_ = upload(space, "crunch::fft::coarse_roots", coarse);
  fine_ = upload(space, "crunch::fft::fine_roots", fine);
}

template <class R>
Buffer<Complex<R>> root_products(const ExecutionSpace& space, Index n, Index rows, Index columns,
                                 Index step) {
  return fill_roots<R>(space, n, rows * columns,
                       {{rows, columns}, {Shape{columns, 1}, Shape{step, 0}, Shape{0, 1}}});
}

template <class R>
Buffer<Complex<R>> root_table(const ExecutionSpace& space, Index n, Index count) {
  return fill_roots<R>(space, n, count,
                       BatchAxes<3>({count}, {Shape{1}, Shape{1}, Shape{0}}).from({0, 0, 1}));
}

template <class R>
Buffer<R> window_table(const ExecutionSpace& space, const LazyWindow& window, Index size, double scale) {
  const auto read_padded = [&](Index first, std::span<double> weights) {
    const Index count = std::clamp<Index>(window.length - first, 0, std::ssize(weights));
    if (count > 0) window.read(first, weights.first(count));
    for (double& weight : weights.first(count)) weight *= scale;
    std::fill(weights.begin() + count, weights.end(), 0);
  };
  auto table = allocate<R>(space, "crunch::fft::window", size);
  LazyWindow{size, read_padded}.for_each_piece([&](Index first, std::span<const double> weights) {
    const std::vector<R> rounded(weights.begin(), weights.end());
    upload_bytes(space, table.data() + first, rounded.data(), std::ssize(rounded) * Index{sizeof(R)});
  });
  return table;
}

template Buffer<float> window_table<float>(const ExecutionSpace&, const LazyWindow&, Index, double);
template Buffer<double> window_table<double>(const ExecutionSpace&, const LazyWindow&, Index, double);
template void append_twiddles(std::vector<c64>&, int, int);
template void append_twiddles(std::vector<c128>&, int, int);
template Buffer<c64> root_products<float>(const ExecutionSpace&, Index, Index, Index, Index);
template Buffer<c128> root_products<double>(const ExecutionSpace&, Index, Index, Index, Index);
template Buffer<c64> root_table<float>(const ExecutionSpace&, Index, Index);
template Buffer<c128> root_table<double>(const ExecutionSpace&, Index, Index);

}  // namespace crunch
