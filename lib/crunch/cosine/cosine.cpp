#include "crunch/cosine/cosine.hpp"

#include "crunch/core/error.hpp"
#include "crunch/cosine/detail/methods.hpp"
#include "crunch/cosine/large_primes.hpp"
#include "crunch/fft/options.hpp"
#include "crunch/team/cpu/pack_bytes.hpp"

namespace crunch {
namespace {

/// Whether the points of a pack of lines fit a CPU's team, beside the scratch of their transform.
bool fits_packs(int points, const Machine& machine) {
  constexpr int most_points = 1 << 14;
  constexpr int point_bytes = 2 * pack_bytes;
  return points <= most_points &&
         has_mixed_plan({mixed_radices(points), point_bytes, Walk::along, (points + 4) * point_bytes},
                        machine);
}

template <class R>
class CosineInPacks final : public detail::CosineMethod<R> {
 public:
  CosineInPacks(const CosineOptions& options, const Machine& machine)
      : makhoul_(options), machine_(machine) {}

  [[nodiscard]] Index bytes(LineCounts /*most*/) const override {
    // The twiddles are fewer than twice the points, but for the roots of a large prime.
    const Index sum = mixed_radices(makhoul_.points()).sum();
    return makhoul_.pairs() * Index{sizeof(detail::MirrorWeights<R>)} +
           (2 * makhoul_.points() + sum * sum / 2) * Index{sizeof(Complex<R>)};
  }

  void reserve([[maybe_unused]] const ExecutionSpace& space, LineCounts /*most*/) override {
    if constexpr (!on_gpu) {
      if (!launch_) launch_ = detail::make_cpu_packs<R>(space, makhoul_, machine_);
    }
  }

  void run(const ExecutionSpace& space, const detail::CosineLines<R>& lines) const override {
    require_reserved(static_cast<bool>(launch_));
    launch_(space, lines);
  }

  [[nodiscard]] std::string describe() const override {
    return "cosine of " + std::to_string(makhoul_.points()) + " points, in one kernel";
  }

 private:
  detail::Makhoul makhoul_;
  Machine machine_;
  detail::CosineLaunch<R> launch_;
};

template <class R>
std::unique_ptr<detail::CosineMethod<R>> cosine_method(const CosineOptions& options, const Machine& machine) {
  if (options.is_careful && LargePrimes(options.length).any())
    return detail::make_cosine_in_memory<R>(options, machine);
  if (const auto factors = detail::column_factors(options, sizeof(R), machine))
    return detail::make_cosine_by_columns<R>(options, *factors, machine);
  if (const auto width = detail::long_column_width(options.length, sizeof(R), machine))
    return detail::linked(detail::make_gpu_long_columns<R>)(options, *width, machine);
  if (machine.is_cpu && fits_packs(detail::Makhoul(options).points(), machine))
    return std::make_unique<CosineInPacks<R>>(options, machine);
  return detail::make_cosine_in_memory<R>(options, machine);
}

}  // namespace

template <class R>
CosineTransform<R>::CosineTransform(const CosineOptions& options, const Machine& machine)
    : options_(options) {
  // An even length has half as many complex points, and serves the type 4 of half that length.
  if (options.length < 1 || options.length > max_fft_length * (options.length % 2 == 0 ? 2 : 1))
    throw InputError("a cosine or sine transform has from 1 to 2^27 points");
  method_ = cosine_method<R>(options, machine);
}

template <class R>
CosineTransform<R>::~CosineTransform() = default;

template <class R>
Index CosineTransform<R>::bytes(LineCounts most) const {
  return method_->bytes(most);
}

template <class R>
void CosineTransform<R>::reserve(const ExecutionSpace& space, LineCounts most) {
  method_->reserve(space, most);
}

template <class R>
void CosineTransform<R>::operator()(const ExecutionSpace& space, const R* in, R* out,
                                    LineCounts lines) const {
  constexpr Index most_lines = Index{1} << 30;
  if (lines.inner > most_lines)
    throw InputError("a cosine or sine transform has at most 2^30 lines side by side");
  if (lines.inner == 0) return;
  const Index most_outer = most_lines / lines.inner;
  for (Index first = 0; first < lines.outer; first += most_outer) {
    const Index start = first * options_.length * lines.inner;
    const auto count = static_cast<int>(std::min(most_outer, lines.outer - first) * lines.inner);
    method_->run(space, {detail::Makhoul(options_), in + start, out + start, count,
                         Divisor(static_cast<int>(lines.inner))});
  }
}

template <class R>
std::string CosineTransform<R>::describe() const {
  return method_->describe();
}

template class CosineTransform<float>;
template class CosineTransform<double>;

}  // namespace crunch
