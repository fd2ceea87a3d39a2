// The CPU's kernel: a team of one lane transforms as many lines as a SIMD pack is wide, each in its own
// element of the pack. A short last pack repeats a line, so every line meets the same instructions.

#include <optional>

#include "crunch/fft/chirp.hpp"
#include "crunch/fft/detail/kernels.hpp"
#include "crunch/fft/detail/methods.hpp"
#include "crunch/fft/detail/pack_input.hpp"
#include "crunch/fft/detail/pack_output.hpp"
#include "crunch/fft/team_mixed.hpp"
#include "crunch/fft/team_real.hpp"

namespace crunch::detail {
namespace {

template <class R>
using Points = Complex<Pack<R>>*;

template <class R>
struct PackPlan {
  static constexpr int lines = Pack<R>::width;
  static constexpr int lanes = 1;

  MixedPlan<R> mixed;
  /// Of `mixed`, which is longer than the lines if there is a chirp.
  int length;
  std::optional<ChirpTables<R>> chirp;
  Slot<Complex<Pack<R>>> points;
  Slot<Complex<Pack<R>>> waiting;
  int scratch_bytes;
};

/// The one instance of the passes; it is far too large to inline.
template <class R>
[[gnu::noinline]] void transform(const Lanes& lanes, const MixedPlan<R>& plan, Points<R> points,
                                 Scratch scratch) {
  const auto load = [&](int /*line*/) { return [points](int i) { return points[i]; }; };
  const auto store = [&](int /*line*/) {
    return [points](int k, const Complex<Pack<R>>& bin) { points[k] = bin; };
  };
  team_fft(lanes, plan, 1, load, store, scratch);
}

template <class R>
void bluestein(const Lanes& lanes, const PackPlan<R>& plan, const ChirpTables<R>& tables, Scratch scratch) {
  const Points<R> even = scratch[plan.points];
  const Points<R> odd = scratch[plan.waiting];
  for (int i = 0; i < plan.length; ++i) {
    even[i] = i < tables.length ? even[i] * tables.chirp[i] : Complex<Pack<R>>{};
    odd[i] = even[i] * tables.shift[i];
  }
  const Complex<R>* filter = tables.filters;
  for (const Points<R> points : {even, odd}) {
    transform(lanes, plan.mixed, points, scratch);
    for (int k = 0; k < plan.length; ++k) points[k] = conj(points[k] * *filter++);
    transform(lanes, plan.mixed, points, scratch);
  }
  for (int k = 0; k < tables.length; ++k)
    even[k] = conj(even[k] + odd[k] * tables.shift[k]) * tables.chirp[k];
}

/// `even` in the even elements of a pack, and `odd` in the odd ones. Each has one value in all of its own.
template <class R>
CRUNCH_INLINE Complex<Pack<R>> alternate(Complex<Pack<R>> even, Complex<Pack<R>> odd) {
  swap_blocks<1>(even.re, odd.re);
  swap_blocks<1>(even.im, odd.im);
  return even;
}

/// `bluestein` for a pack that repeats one line, which has room for both convolutions at once.
template <class R>
void lone_bluestein(const Lanes& lanes, const PackPlan<R>& plan, const ChirpTables<R>& tables,
                    Scratch scratch) {
  using Point = Complex<Pack<R>>;
  const Points<R> points = scratch[plan.points];
  for (int i = 0; i < plan.length; ++i) {
    const Point even = i < tables.length ? points[i] * tables.chirp[i] : Point{};
    points[i] = alternate(even, even * tables.shift[i]);
  }
  transform(lanes, plan.mixed, points, scratch);
  const auto filter = [&](int k) {
    return Point{Pack<R>(tables.filters[k].re), Pack<R>(tables.filters[k].im)};
  };
  for (int k = 0; k < plan.length; ++k)
    points[k] = conj(points[k] * alternate(filter(k), filter(plan.length + k)));
  transform(lanes, plan.mixed, points, scratch);
  for (int k = 0; k < tables.length; ++k) {
    Point even = points[k];
    Point odd = even;
    swap_blocks<1>(even.re, odd.re);
    swap_blocks<1>(even.im, odd.im);
    points[k] = conj(even + odd * tables.shift[k]) * tables.chirp[k];
  }
}

/// Calls `body(k, pair)` for the points k and `half - k`, and puts what it returns in their places.
template <class R, class Body>
void for_each_mirror_pair(Points<R> points, int half, const Body& body) {
  for (int k = 0; 2 * k <= half; ++k) {
    const MirrorPair<Pack<R>> pair = body(k, MirrorPair<Pack<R>>{points[k], points[half - k]});
    points[half - k] = pair.high;
    points[k] = pair.low;
  }
}

template <class R>
struct PackWork {
  static constexpr const char* label = "crunch::fft::vectorised";
  using Pair = MirrorPair<Pack<R>>;

  PackInput<R> in;
  PackOutput<R> out;
  /// For irfft and rfft.
  std::optional<RealPlan<R>> before{};
  std::optional<RealPlan<R>> after{};

  [[nodiscard]] int scratch_bytes(const PackPlan<R>& plan) const { return plan.scratch_bytes; }

  template <class Locate>
  void operator()(const Lanes& lanes, const PackPlan<R>& plan, int count, const Locate& locate,
                  Scratch scratch) const {
    PackLines<R> lines;
    for (int line = 0; line < plan.lines; ++line) lines[line] = locate(std::min(line, count - 1));
    const Points<R> points = scratch[plan.points];
    in.gather(lines, points);
    if (before) make_paired_spectrum(*before, points);
    if (plan.chirp && count == 1) {
      lone_bluestein(lanes, plan, *plan.chirp, scratch);
    } else if (plan.chirp) {
      bluestein(lanes, plan, *plan.chirp, scratch);
    } else {
      transform(lanes, plan.mixed, points, scratch);
    }
    if (after) make_real_bins(*after, points);
    out.scatter(lines, points);
  }

  static void make_paired_spectrum(const RealPlan<R>& real, Points<R> points) {
    for_each_mirror_pair<R>(points, real.half, [&](int k, const Pair& bins) {
      const int mirror = (real.half - k) % real.half;
      return Pair{conj(to_paired_bin(k, bins, real.roots[k])),
                  conj(to_paired_bin(mirror, Pair{bins.high, bins.low}, real.roots[mirror]))};
    });
  }

  static void make_real_bins(const RealPlan<R>& real, Points<R> points) {
    points[real.half] = points[0];
    for_each_mirror_pair<R>(points, real.half,
                            [&](int k, const Pair& bins) { return to_real_bins(bins, real.roots[k]); });
  }
};

template <class R>
class VectorisedTransform final : public LineTransform<R> {
 public:
  VectorisedTransform(const ExecutionSpace& space, const FftPlan& plan, const Machine& machine)
      : VectorisedTransform(space, plan, machine, MixedTables<R>(space, passes_of(plan).radices)) {}

  VectorisedTransform(const ExecutionSpace& space, const FftPlan& plan, const Machine& machine,
                      MixedTables<R> tables)
      : machine_(machine), length_(plan.length), tables_(std::move(tables)) {
    const FftPlan& passes = passes_of(plan);
    plan_.mixed = tables_.plan(mixed_shape({passes.radices, sizeof(Complex<Pack<R>>)}, machine));
    plan_.length = static_cast<int>(passes.length);
    ScratchLayout layout;
    layout.add<std::byte>(plan_.mixed.scratch_bytes);
    plan_.points = layout.add<Complex<Pack<R>>>(passes.length + 1);
    if (plan.method == FftMethod::bluestein) {
      chirp_.emplace(space, plan.length, passes.length, VectorisedTransform(space, passes, machine, tables_));
      plan_.chirp = chirp_->tables();
      plan_.waiting = layout.add<Complex<Pack<R>>>(passes.length);
    }
    plan_.scratch_bytes = layout.bytes();
  }

  void run(const ExecutionSpace& space, const Lines<R>& lines, Complex<R>* /*work*/) const override {
    launch_lines<Bounds<1, 1>>(space, machine_, lines, plan_,
                               PackWork<R>{{lines, length_}, {lines, length_}});
  }

  bool run_real(const ExecutionSpace& space, const Lines<R>& lines, const Complex<R>* roots) const override {
    const RealPlan<R> real(static_cast<int>(length_), roots);
    Lines<R> plain = lines;
    plain.direction = {};
    Lines<R> halved = lines;
    halved.direction.scale /= 2;
    launch_lines<Bounds<1, 1>>(space, machine_, lines, plan_,
                               lines.direction.sign < 0
                                   ? PackWork<R>{{plain, length_ + 1}, {lines, length_}, real, {}}
                                   : PackWork<R>{{plain, length_}, {halved, length_ + 1}, {}, real});
    return true;
  }

 private:
  static const FftPlan& passes_of(const FftPlan& plan) { return plan.parts.empty() ? plan : plan.parts[0]; }

  Machine machine_;
  Index length_;
  MixedTables<R> tables_;
  std::optional<Chirp<R>> chirp_;
  PackPlan<R> plan_{};
};

}  // namespace

template <class R>
LineTransformPointer<R> make_vectorised(const ExecutionSpace& space, const FftPlan& plan,
                                        const Machine& machine) {
  return std::make_unique<VectorisedTransform<R>>(space, plan, machine);
}

template LineTransformPointer<float> make_vectorised(const ExecutionSpace&, const FftPlan&, const Machine&);
template LineTransformPointer<double> make_vectorised(const ExecutionSpace&, const FftPlan&, const Machine&);

}  // namespace crunch::detail
