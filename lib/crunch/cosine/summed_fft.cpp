#include "crunch/cosine/summed_fft.hpp"

#include "crunch/core/error.hpp"
#include "crunch/fft/detail/column_run.hpp"
#include "crunch/fft/detail/team/butterfly.hpp"
#include "crunch/team/detail/elementwise.hpp"

namespace crunch {
namespace {

/// Bins k and prime - k share their products, as in `odd_butterfly`. An item is a *part* of one butterfly: a
/// few runs of neighbouring k.
template <class R>
struct PrimeSums {
  using Run = detail::ColumnRun<R>;
  using Value = typename Run::Value;

  static constexpr int registers = 32 * sizeof(R) / 2;
  static constexpr int runs = on_gpu ? 3 : 2;
  static constexpr int part_bins = runs * Run::width;
  /// So many terms are added to each other before they meet the total, which is larger and rounds more.
  static constexpr int group_terms = 6;

  struct Sums {
    Value even[runs];
    Value odd[runs];
  };

  int prime;
  /// From one leg to the next, and from one bin to the next.
  Index leg_step;
  Index bin_step;
  /// As `[part][leg - 1][bin]`.
  const Complex<R>* roots;
  Roots::Lookup twiddle;
  const Complex<R>* in;
  Complex<R>* out;

  static int parts(int prime) { return ceil_div(prime / 2 + 1, part_bins); }
  static Index root_count(int prime) { return Index{parts(prime)} * (prime / 2) * part_bins; }

  static std::vector<Complex<R>> root_table(int prime) {
    std::vector<Complex<R>> circle(prime);
    for (int k = 0; k < prime; ++k) circle[k] = unit_root(k, prime).rounded<R>();
    std::vector<Complex<R>> table;
    for (int first = 0; first <= prime / 2; first += part_bins) {
      for (int leg = 1; leg <= prime / 2; ++leg) {
        for (int k = first; k < first + part_bins; ++k) table.push_back(circle[leg * k % prime]);
      }
    }
    return table;
  }

  /// The offsets are the first leg, the first bin, the part, and the butterfly's place among those of a
  /// block.
  CRUNCH_INLINE void operator()(const Offsets<4>& at) const {
    const Complex<R>* const legs = in + at[0];
    const Complex<R>* const own_roots = roots + at[2] * (prime / 2) * part_bins;
    Sums total{};
    CRUNCH_UNROLL
    for (Value& even : total.even) even = spread(legs[0]);
    for (int first = 1; first <= prime / 2; first += group_terms) {
      const Sums group = group_sums(legs, own_roots, first);
      CRUNCH_UNROLL
      for (int run = 0; run < runs; ++run) {
        total.even[run] = total.even[run] + group.even[run];
        total.odd[run] = total.odd[run] + group.odd[run];
      }
    }
    CRUNCH_UNROLL
    for (int run = 0; run < runs; ++run) {
      const Value odd = detail::times_i(total.odd[run]);
      store(at, static_cast<int>(at[2]) * part_bins + run * Run::width,
            {total.even[run] + odd, total.even[run] - odd});
    }
  }

  CRUNCH_INLINE static Value spread(const Complex<R>& point) {
    return {Real<Value>(point.re), Real<Value>(point.im)};
  }

  [[nodiscard]] CRUNCH_INLINE Sums group_sums(const Complex<R>* legs, const Complex<R>* own_roots,
                                              int first) const {
    Sums sums{};
    for (int leg = first; leg < std::min(first + group_terms, prime / 2 + 1); ++leg) {
      const Complex<R> low = legs[leg * leg_step];
      const Complex<R> high = legs[(prime - leg) * leg_step];
      CRUNCH_UNROLL
      for (int run = 0; run < runs; ++run) {
        const Value root = Run::load_table(own_roots + (leg - 1) * part_bins + run * Run::width);
        sums.even[run] = detail::scale_add(spread(low + high), root.re, sums.even[run]);
        sums.odd[run] = detail::scale_add(spread(low - high), root.im, sums.odd[run]);
      }
    }
    return sums;
  }

  /// A run of bins from `first` on, and their mirrors.
  CRUNCH_INLINE void store(const Offsets<4>& at, int first, const std::array<Value, 2>& bins) const {
    const auto put = [&](int k, const Complex<R>& bin) CRUNCH_INLINED {
      out[at[1] + k * bin_step] = at[3] == 0 ? bin : bin * twiddle(k * at[3]);
    };
    for (int k = first; k < std::min(first + Run::width, prime / 2 + 1); ++k) {
      put(k, Run::point(bins[0], k - first));
      if (k > 0) put(prime - k, Run::point(bins[1], k - first));
    }
  }
};

}  // namespace

template <class R>
SummedFft<R>::SummedFft(Index length, const Radices& primes, const Machine& machine)
    : length_(length), primes_(primes), rest_(rest_shape({}), {.axes = {2}}, machine) {}

template <class R>
Shape SummedFft<R>::rest_shape(LineCounts lines) const {
  const Index summed = primes_.product(0, primes_.count);
  return {lines.outer, summed, length_ / summed, lines.inner};
}

/// Successive passes take turns with two copies of the lines.
template <class R>
Index SummedFft<R>::work_points(LineCounts lines) const {
  return std::min(primes_.count, 2) * element_count(rest_shape(lines));
}

template <class R>
Index SummedFft<R>::bytes(LineCounts most) const {
  const auto twiddles = static_cast<Index>(3 * std::sqrt(length_)) + 2;
  Index points = work_points(most);
  for (const int prime : primes_) points += PrimeSums<R>::root_count(prime);
  return rest_.bytes(rest_shape(most)) + points * Index{sizeof(Complex<R>)} +
         primes_.count * twiddles * Index{sizeof(c128)};
}

template <class R>
void SummedFft<R>::reserve(const ExecutionSpace& space, LineCounts most) {
  rest_.reserve(space, rest_shape(most));
  if (primes_.count > 0) work_ = allocate<Complex<R>>(space, "crunch::cosine::sums", work_points(most));
  for (auto pass = static_cast<int>(passes_.size()); pass < primes_.count; ++pass) {
    passes_.push_back({upload(space, "crunch::cosine::prime_roots", PrimeSums<R>::root_table(primes_[pass])),
                       Roots(space, length_ / primes_.product(0, pass))});
  }
}

template <class R>
void SummedFft<R>::operator()(const ExecutionSpace& space, const Complex<R>* in, Complex<R>* out,
                              LineCounts lines) const {
  require_reserved(static_cast<Index>(work_.size()) >= work_points(lines));
  const Index inner = lines.inner;
  const Index line = length_ * inner;
  for (int pass = 0; pass < primes_.count; ++pass) {
    // A pass takes a line as [block][leg][place], and leaves it as [bin][block][place].
    const int prime = primes_[pass];
    const Index blocks = primes_.product(0, pass);
    const Index places = length_ / blocks / prime;
    const Index step = places * inner;
    Complex<R>* const summed = work_.data() + pass % 2 * lines.outer * line;
    const BatchAxes<4> items({lines.outer, blocks, PrimeSums<R>::parts(prime), places, inner},
                             {Shape{line, prime * step, 0, inner, 1}, Shape{line, step, 0, inner, 1},
                              Shape{0, 0, 1, 0, 0}, Shape{0, 0, 0, 1, 0}});
    launch_elementwise("crunch::cosine::prime_sums", space, items,
                       PrimeSums<R>{prime, step, blocks * step, passes_[pass].roots.data(),
                                    passes_[pass].twiddles.lookup(), in, summed});
    in = summed;
  }
  const Shape shape = rest_shape(lines);
  rest_(space, planes(dense(in, shape)),
        planes(Strided<Complex<R>>{out, shape, {line, inner, shape[1] * inner, 1}}));
}

template <class R>
std::string SummedFft<R>::describe() const {
  if (primes_.count == 0) return rest_.describe();
  return "sums of " + to_string(Shape(primes_.begin(), primes_.end())) + " and " + rest_.describe();
}

template class SummedFft<float>;
template class SummedFft<double>;

}  // namespace crunch
