#include "crunch/cosine/cosine.hpp"

#include "crunch/core/error.hpp"
#include "crunch/cosine/detail/methods.hpp"
#include "crunch/fft/options.hpp"
#include "crunch/team/cpu/pack_bytes.hpp"

namespace crunch {
namespace {

/// Whether the points of a line fit a team, beside the scratch of their transform.
bool fits_one_kernel(int points, int real_bytes, const Machine& machine) {
  constexpr int most_points = 1 << 14;
  if (points > most_points) return false;
  const int point_bytes = 2 * (machine.is_cpu ? pack_bytes : real_bytes);
  return has_mixed_plan({mixed_radices(points), point_bytes, Walk::along, (points + 4) * point_bytes},
                        machine.is_cpu ? machine : machine.with_large_scratch());
}

template <class R>
class CosineInOneKernel final : public detail::CosineMethod<R> {
 public:
  CosineInOneKernel(const CosineOptions& options, const Machine& machine)
      : makhoul_(options), radices_(mixed_radices(makhoul_.points())), machine_(machine) {}

  [[nodiscard]] Index bytes(LineCounts /*most*/) const override {
    // The twiddles are fewer than twice the points, but for the roots of a large prime.
    return makhoul_.pairs() * Index{sizeof(detail::MirrorWeights<R>)} +
           (2 * makhoul_.points() + radices_.sum() * radices_.sum() / 2) * Index{sizeof(Complex<R>)};
  }

  void reserve(const ExecutionSpace& space, LineCounts /*most*/) override {
    if (launch_) return;
    std::vector<detail::MirrorWeights<R>> weights(makhoul_.pairs());
    const auto root = [&](Index k) { return unit_root(k, Index{4} * makhoul_.length()); };
    for (int k = 0; k < makhoul_.pairs(); ++k) weights[k] = makhoul_.template weights<R>(k, root);
    weights_ = upload(space, "crunch::cosine::weights", weights);
    if constexpr (!on_gpu) {
      if (machine_.is_cpu) launch_ = detail::make_cpu_cosine<R>(space, radices_, machine_);
    }
    if (!launch_) launch_ = detail::linked(detail::make_gpu_cosine<R>)(space, radices_, machine_);
  }

  void run(const ExecutionSpace& space, const detail::CosineLines<R>& lines) const override {
    require_reserved(static_cast<bool>(launch_));
    launch_(space, lines, weights_.data());
  }

  [[nodiscard]] std::string describe() const override {
    return "cosine of " + std::to_string(makhoul_.points()) + " points, in one kernel";
  }

 private:
  detail::Makhoul makhoul_;
  Radices radices_;
  Machine machine_;
  Buffer<detail::MirrorWeights<R>> weights_;
  detail::CosineLaunch<R> launch_;
};

}  // namespace

template <class R>
CosineTransform<R>::CosineTransform(const CosineOptions& options, const Machine& machine)
    : options_(options) {
  if (options.length < 1 || options.length > max_fft_length)
    throw InputError("a cosine or sine transform has from 1 to 2^27 points");
  if (fits_one_kernel(detail::Makhoul(options).points(), sizeof(R), machine)) {
    method_ = std::make_unique<CosineInOneKernel<R>>(options, machine);
  } else {
    method_ = detail::make_cosine_in_memory<R>(options, machine);
  }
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
