#include "crunch/filter/circular.hpp"

#include <bit>
#include <optional>

#include "crunch/core/error.hpp"
#include "crunch/core/operand_check.hpp"
#include "crunch/fft/fft.hpp"
#include "crunch/filter/detail/circular.hpp"
#include "crunch/team/detail/elementwise.hpp"
#include "crunch/team/detail/profiling.hpp"
#include "crunch/team/work_space.hpp"

namespace crunch {
namespace {

/// The product as a step of its own, in place. A CPU takes a run of bins at a time, which it vectorises.
template <class R>
struct MultiplyBins {
  static constexpr Index run = on_gpu ? 1 : 128;

  Complex<R>* spectra;
  const Complex<R>* h;
  Index bins;
  detail::BinProduct<R> product;

  CRUNCH_INLINE void operator()(const Offsets<3>& at) const {
    const detail::BinProduct<R> own = product;
    Complex<R>* __restrict__ const line = spectra + at[0];
    const Complex<R>* __restrict__ const response = h + at[1];
    const Index count = on_gpu ? 1 : std::min(Index{run}, bins - at[2]);
    for (Index k = 0; k < count; ++k) {
      const Complex<R> bin = own(line[k], response[k]);
      line[k].re = bin.re;
      line[k].im = bin.im;
    }
  }
};

Index circular_points(const CircularOptions& options) {
  return options.is_real ? options.length / 2 : options.length;
}

/// The plan of the separate transforms, if one kernel can run it twice.
std::optional<FftPlan> fused_plan(const CircularOptions& options, int point_bytes, const Machine& machine) {
  if (machine.is_cpu || !is_worth_fusing(options)) return std::nullopt;
  const FftPlan plan = plan_fft(circular_points(options), point_bytes, machine.with_large_scratch());
  const bool is_one_kernel = plan.method == FftMethod::fixed || plan.method == FftMethod::mixed;
  if (!is_one_kernel) return std::nullopt;
  const bool stays_in_registers =
      plan.method == FftMethod::fixed && std::has_single_bit(static_cast<std::uint64_t>(plan.length));
  const bool fits = stays_in_registers || mixed_capacity(detail::circular_request(plan, point_bytes),
                                                         machine.with_large_scratch()) > 0;
  return fits ? std::optional(plan) : std::nullopt;
}

}  // namespace

bool is_worth_fusing(const CircularOptions& options) {
  const Index points = circular_points(options);
  if (points < 2 || points > max_fixed_length(sizeof(float)) || (options.is_real && options.length % 2 != 0))
    return false;
  return std::ranges::max(factorise(static_cast<int>(points))) <= max_butterfly;
}

template <class R>
class CircularFilter<R>::Steps {
 public:
  Steps(Index samples, const CircularOptions& options, const Machine& machine)
      : samples_(samples),
        options_(options),
        machine_(machine),
        fused_plan_(fused_plan(options, sizeof(Complex<R>), machine)),
        forward_({samples}, forward_options(), machine),
        inverse_({options.bins()}, inverse_options(), machine) {}

  [[nodiscard]] Index bytes(Index lines) const {
    constexpr Index point_bytes = sizeof(Complex<R>);
    if (fused_plan_) return (fused_plan_->table_points() + fused_plan_->length) * point_bytes;
    return forward_.bytes({samples_, lines}) + inverse_.bytes({options_.bins(), lines}) +
           lines * options_.bins() * point_bytes;
  }

  void reserve(const ExecutionSpace& space, Index lines) {
    if (fused_plan_) {
      fused_ = detail::linked(detail::make_circular_launch<R>)(space, *fused_plan_, machine_);
      if (options_.is_real) roots_ = root_table<R>(space, options_.length, fused_plan_->length);
    } else {
      forward_.reserve(space, {samples_, lines});
      inverse_.reserve(space, {options_.bins(), lines});
      spectra_ = {};
      spectra_ = allocate_work<Complex<R>>(space, "crunch::circular::spectra", lines * options_.bins());
    }
    reserved_lines_ = lines;
  }

  void run(const ExecutionSpace& space, const Planes<const R>& x, const Strided<const Complex<R>>& h,
           const Planes<R>& out) const {
    check_operands(x, h, out);
    require_reserved(element_count(batch_shape(out.shape, 1)) <= reserved_lines_);
    fused_plan_ ? run_fused(space, x, h, out) : run_apart(space, x, h, out);
  }

  [[nodiscard]] std::string describe() const {
    return (fused_plan_ ? "one kernel: " : "three steps: ") + forward_.describe() + ", a product, and back";
  }

 private:
  /// The two transforms are planned along a first axis, which leaves the number of batch axes open.
  [[nodiscard]] FftOptions forward_options() const {
    return {
        options_.is_real ? Transform::rfft : Transform::fft, {0}, {options_.length}, options_.forward_norm};
  }

  [[nodiscard]] FftOptions inverse_options() const {
    return {
        options_.is_real ? Transform::irfft : Transform::ifft, {0}, {options_.length}, options_.inverse_norm};
  }

  template <class T>
  static Planes<T> with_lines_first(Planes<T> array) {
    for (Shape* values : {&array.shape, &array.strides}) std::ranges::rotate(*values, values->end() - 1);
    return array;
  }

  [[nodiscard]] detail::BinProduct<R> product(R scale) const {
    return {{options_.conjugates_spectrum ? R{-1} : R{1}, scale},
            options_.conjugates_response ? R{-1} : R{1},
            options_.response_first};
  }

  void check_operands(const Planes<const R>& x, const Strided<const Complex<R>>& h,
                      const Planes<R>& out) const {
    const char* const call = "crunch::CircularFilter";
    const OperandCheck check(call, out.shape, 1);
    check("out", out, {options_.length});
    check("x", x, {samples_});
    check("h", h, {options_.bins()});
    if (options_.is_real && x.im != nullptr) refuse_call(call, "x must be real");
    if (out.re != nullptr && options_.is_real != (out.im == nullptr))
      refuse_call(call, options_.is_real ? "out must be real" : "out must be complex");
    const auto is_dense = [](const auto& array) {
      return array.im == nullptr ? array.strides.back() == 1
                                 : array.strides.back() == 2 && array.im == array.re + 1;
    };
    if (out.re != nullptr && (!is_dense(x) || !is_dense(out) || h.strides.back() != 1))
      refuse_call(call, "the values of a line must lie side by side");
    if (fused_plan_ && !has_aligned_lines(out))
      refuse_call(call, "the lines of out must be aligned as complex numbers");
  }

  template <class T>
  static bool has_aligned_lines(const Planes<T>& array) {
    return reinterpret_cast<std::uintptr_t>(array.re) % sizeof(Complex<R>) == 0 &&
           std::all_of(array.strides.begin(), array.strides.end() - 1,
                       [](Index stride) { return stride % 2 == 0; });
  }

  void run_fused(const ExecutionSpace& space, const Planes<const R>& x, const Strided<const Complex<R>>& h,
                 const Planes<R>& out) const {
    const auto scale = static_cast<R>(fft_scale(forward_options(), options_.length));
    const int stored = static_cast<int>(std::min(samples_, options_.length)) * (x.im != nullptr ? 2 : 1);
    const BatchAxes<3> axes(batch_shape(out.shape, 1), {x.strides, h.strides, out.strides});
    for (const Batch<3>& batch : axes.batches()) {
      const detail::CircularLines<R> lines{
          .x = x.re,
          .h = h.data,
          .out = out.re,
          .batch = batch,
          .point_reals = x.im != nullptr || options_.is_real ? 2 : 1,
          .stored_reals = stored,
          .is_whole = stored == 2 * circular_points(options_) && has_aligned_lines(x),
          // A real transform leaves twice its bins.
          .product = product(options_.is_real ? scale / 2 : scale),
          .inverse_scale = static_cast<R>(fft_scale(inverse_options(), options_.length))};
      fused_(space, lines, roots_.data());
    }
  }

  void run_apart(const ExecutionSpace& space, Planes<const R> x, const Strided<const Complex<R>>& h,
                 const Planes<R>& out) const {
    Shape shape = out.shape;
    shape.back() = samples_;
    x.shape = shape;
    shape.back() = options_.bins();
    const Strided<Complex<R>> spectra = dense(spectra_.data(), shape);
    forward_(space, with_lines_first(x), with_lines_first(planes(spectra)));

    std::array strides{spectra.strides, h.strides, Shape(shape.size())};
    for (Shape& own : strides) own.back() = MultiplyBins<R>::run;
    shape.back() = ceil_div(options_.bins(), MultiplyBins<R>::run);
    launch_elementwise("crunch::circular::product", space, BatchAxes<3>(shape, strides),
                       MultiplyBins<R>{spectra.data, h.data, options_.bins(), product(1)});

    inverse_(space, with_lines_first(planes(spectra)).as_const(), with_lines_first(out));
  }

  Index samples_;
  CircularOptions options_;
  Machine machine_;
  Index reserved_lines_ = -1;

  std::optional<FftPlan> fused_plan_;
  detail::CircularLaunch<R> fused_;
  Buffer<Complex<R>> roots_;

  /// Without a fused plan.
  Fft<R> forward_;
  Fft<R> inverse_;
  Buffer<Complex<R>> spectra_;
};

template <class R>
CircularFilter<R>::CircularFilter(Index samples, const CircularOptions& options, const Machine& machine)
    : steps_(std::make_unique<Steps>(samples, options, machine)) {}

template <class R>
CircularFilter<R>::CircularFilter(CircularFilter&&) noexcept = default;
template <class R>
CircularFilter<R>& CircularFilter<R>::operator=(CircularFilter&&) noexcept = default;
template <class R>
CircularFilter<R>::~CircularFilter() = default;

template <class R>
Index CircularFilter<R>::bytes(Index lines) const {
  return steps_->bytes(lines);
}

template <class R>
void CircularFilter<R>::reserve(const ExecutionSpace& space, Index lines) {
  const ProfilingRegion region("crunch::CircularFilter::reserve");
  steps_->reserve(space, lines);
}

template <class R>
void CircularFilter<R>::operator()(const ExecutionSpace& space, const Planes<const R>& x,
                                   const Strided<const Complex<R>>& h, const Planes<R>& out) const {
  const ProfilingRegion region("crunch::CircularFilter");
  steps_->run(space, x, h, out);
}

template <class R>
std::string CircularFilter<R>::describe() const {
  return steps_->describe();
}

template class CircularFilter<float>;
template class CircularFilter<double>;

}  // namespace crunch
