#include "crunch/fft/detail/tables/chirp.hpp"

#include "crunch/fft/detail/methods.hpp"
#include "crunch/fft/detail/tables/gain.hpp"
#include "crunch/fft/detail/tables/host_tables.hpp"
#include "crunch/fft/detail/tables/tables.hpp"
#include "crunch/team/detail/elementwise.hpp"

namespace crunch {
namespace {

template <class R>
struct FillChirp {
  Index n;
  Index h;
  double correction;
  Roots::Lookup chirp_root;
  Roots::Lookup shift_root;
  Complex<R>* chirp;
  Complex<R>* shift;
  Complex<R>* filters;

  [[nodiscard]] CRUNCH_INLINE c128 chirp_at(Index j) const {
    return j < n ? chirp_root(chirp_power(j, n)) : c128{};
  }

  CRUNCH_INLINE void operator()(const Offsets<1>& at) const {
    const Index j = at[0];
    chirp[j] = scalar_cast<Complex<R>>(chirp_at(j));
    shift[j] = scalar_cast<Complex<R>>(shift_root(j));
    set_filters(filters, j, h, chirp_at(j) * correction, chirp_at(h - j) * correction, shift_root(j));
  }
};

/// It undoes the gain of three transforms, and the rounding of the scale in `set_filters`.
template <class R>
double filter_correction(Index h) {
  const long double gain = butterfly_gain<R>(factorise(static_cast<int>(h)));
  const long double rounded_scale = 1 / static_cast<double>(h);
  return static_cast<double>(1 / (gain * gain * gain * rounded_scale * h));
}

template <class R>
LineTransformPointer<R> available_transform(const ExecutionSpace& space, Index length, Machine machine) {
  if (!detail::is_linked(detail::make_fixed<R>)) machine = this_machine();
  return make_line_transform<R>(space, plan_fft(length, sizeof(Complex<R>), machine), machine);
}

}  // namespace

template <class R>
Chirp<R>::Chirp(const ExecutionSpace& space, Index length, Index padded_length,
                const LineTransform<R>& padded)
    : length_(length),
      chirp_(allocate<Complex<R>>(space, "crunch::fft::chirp", padded_length)),
      shift_(allocate<Complex<R>>(space, "crunch::fft::shift", padded_length)),
      filters_(allocate<Complex<R>>(space, "crunch::fft::filters", 2 * padded_length)) {
  const Roots chirp_roots(space, 2 * length);
  const Roots shift_roots(space, 2 * padded_length);
  launch_elementwise(
      "crunch::fft::fill_chirp", space, BatchAxes<1>({padded_length}, {Shape{1}}),
      FillChirp<R>{length, padded_length, filter_correction<R>(padded_length), chirp_roots.lookup(),
                   shift_roots.lookup(), chirp_.data(), shift_.data(), filters_.data()});
  // Together, short filters share a CPU's SIMD pack. Long ones take turns with the work space.
  const Index lines = padded_length <= 8192 ? 2 : 1;
  const auto work = allocate<Complex<R>>(space, "crunch::fft::filter_work", lines * padded_length);
  for (Index first = 0; first < 2; first += lines) {
    const Planes<R> filter = planes(dense(filters_.data() + first * padded_length, {lines, padded_length}));
    padded.run(space, {filter.as_const(), filter}, work.data());
  }
  wait_for(space);
}

template <class R>
Chirp<R>::Chirp(const ExecutionSpace& space, Index length, Index padded_length, const Machine& machine)
    : Chirp(space, length, padded_length, *available_transform<R>(space, padded_length, machine)) {}

template class Chirp<float>;
template class Chirp<double>;

}  // namespace crunch
