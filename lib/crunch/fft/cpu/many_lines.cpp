// The CPU's kernel: a team of one lane transforms as many lines as a SIMD pack is wide, each in its own
// element of the pack. A short last pack repeats a line, so every line meets the same instructions.

#include <optional>

#include "crunch/fft/cpu/input.hpp"
#include "crunch/fft/cpu/output.hpp"
#include "crunch/fft/cpu/passes.hpp"
#include "crunch/fft/cpu/short_lines.hpp"
#include "crunch/fft/detail/methods.hpp"
#include "crunch/fft/detail/tables/chirp.hpp"
#include "crunch/fft/detail/team/real.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

template <class R>
using Points = Complex<Pack<R>>*;

template <class R>
struct PackPlan {
  MixedPlan<R> mixed;
  /// Of `mixed`, which is longer than the lines if there is a chirp.
  int length;
  std::optional<ChirpTables<R>> chirp;
  Slot<Complex<Pack<R>>> points;
  Slot<Complex<Pack<R>>> waiting;
  int scratch_bytes;
};

template <class R>
void bluestein(const Lanes& lanes, const PackPlan<R>& plan, const ChirpTables<R>& tables, Scratch scratch,
               Lookahead& ahead) {
  const Points<R> even = scratch[plan.points];
  const Points<R> odd = scratch[plan.waiting];
  for (int i = 0; i < plan.length; ++i) {
    even[i] = i < tables.length ? even[i] * tables.chirp[i] : Complex<Pack<R>>{};
    odd[i] = even[i] * tables.shift[i];
  }
  const Complex<R>* filter = tables.filters;
  for (const Points<R> points : {even, odd}) {
    pack_fft(lanes, plan.mixed, points, scratch, ahead);
    for (int k = 0; k < plan.length; ++k) points[k] = conj(points[k] * *filter++);
    pack_fft(lanes, plan.mixed, points, scratch, ahead);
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
                    Scratch scratch, Lookahead& ahead) {
  using Point = Complex<Pack<R>>;
  const Points<R> points = scratch[plan.points];
  for (int i = 0; i < plan.length; ++i) {
    const Point even = i < tables.length ? points[i] * tables.chirp[i] : Point{};
    points[i] = alternate(even, even * tables.shift[i]);
  }
  pack_fft(lanes, plan.mixed, points, scratch, ahead);
  const auto filter = [&](int k) {
    return Point{Pack<R>(tables.filters[k].re), Pack<R>(tables.filters[k].im)};
  };
  for (int k = 0; k < plan.length; ++k)
    points[k] = conj(points[k] * alternate(filter(k), filter(plan.length + k)));
  pack_fft(lanes, plan.mixed, points, scratch, ahead);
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
  using Pair = MirrorPair<Pack<R>>;

  PackInput<R> in;
  PackOutput<R> out;
  /// For irfft and rfft.
  std::optional<RealPlan<R>> before{};
  std::optional<RealPlan<R>> after{};
  /// For the lines at offset zero.
  Lookahead ahead{};

  void operator()(const Lanes& lanes, const PackPlan<R>& plan, int count, const PackLines<R>& lines,
                  Scratch scratch) const {
    const Points<R> points = scratch[plan.points];
    in.gather(lines, points);
    if (before) make_paired_spectrum(*before, points);
    Lookahead next = ahead.moved_by(lines[0][0] * Index{sizeof(R)}, lines[0][1] * Index{sizeof(R)});
    if (plan.chirp && count == 1) {
      lone_bluestein(lanes, plan, *plan.chirp, scratch, next);
    } else if (plan.chirp) {
      bluestein(lanes, plan, *plan.chirp, scratch, next);
    } else {
      pack_fft(lanes, plan.mixed, points, scratch, next);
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
                            [&](int k, const Pair& bins) { return to_real_bins(k, bins, real.roots[k]); });
  }
};

/// A team takes several packs of short lines, which spreads the cost of starting it.
template <class R>
struct PackKernel {
  static constexpr int max_lanes = 1;
  static constexpr int registers = 1;
  static constexpr int width = Pack<R>::width;

  PackPlan<R> plan;
  PackWork<R> work;
  Batch<3> batch;
  /// For the lines at offset zero, if whole packs of them can stay in registers.
  std::optional<ShortLines<R>> short_lines;

  [[nodiscard]] Tiling<int> tiles() const {
    return {.end = batch.count, .size = width * ceil_div(256, plan.length)};
  }

  void operator()(const Lanes& lanes, Scratch scratch) const {
    for_each_tile<Mapping::direct>(lanes.team(), tiles(), [&](const Tile<int>& tile) {
      int first = tile.begin;
      if (short_lines) {
        const LineOffsets at = batch(first);
        const ShortLines<R>& all = *short_lines;
        transform_short_lines<R>(plan.length, {all.in + at[0], all.out + at[1], all.distances, all.direction},
                                 tile.size() / width);
        first += tile.size() / width * width;
      }
      for (; first < tile.end; first += width) {
        const int count = std::min(width, tile.end - first);
        work(lanes, plan, count, locate(first, count), scratch);
      }
    });
  }

  [[nodiscard]] PackLines<R> locate(int first, int count) const {
    PackLines<R> lines;
    if (count < width || batch.extents[0].divide(first).remainder + width > batch.extents[0].value()) {
      for (int line = 0; line < width; ++line) lines[line] = batch(first + std::min(line, count - 1));
      return lines;
    }
    const LineOffsets start = batch(first);
    const LineOffsets step = batch.strides[0];
    CRUNCH_UNROLL
    for (int line = 0; line < width; ++line)
      lines[line] = {start[0] + line * step[0], start[1] + line * step[1], start[2] + line * step[2]};
    return lines;
  }
};

template <class R>
class ManyLinesTransform final : public LineTransform<R> {
 public:
  ManyLinesTransform(const ExecutionSpace& space, const FftPlan& plan, const Machine& machine)
      : ManyLinesTransform(space, plan, machine, MixedTables<R>(space, passes_of(plan).radices)) {}

  ManyLinesTransform(const ExecutionSpace& space, const FftPlan& plan, const Machine& machine,
                     MixedTables<R> tables)
      : length_(plan.length), tables_(std::move(tables)) {
    const FftPlan& passes = passes_of(plan);
    plan_.mixed = tables_.plan(mixed_shape({passes.radices, sizeof(Complex<Pack<R>>)}, machine));
    plan_.length = static_cast<int>(passes.length);
    ScratchLayout layout;
    layout.add<std::byte>(plan_.mixed.scratch_bytes);
    plan_.points = layout.add<Complex<Pack<R>>>(passes.length + 1);
    if (plan.method == FftMethod::bluestein) {
      chirp_.emplace(space, plan.length, passes.length, ManyLinesTransform(space, passes, machine, tables_));
      plan_.chirp = chirp_->tables();
      plan_.waiting = layout.add<Complex<Pack<R>>>(passes.length);
    }
    plan_.scratch_bytes = layout.bytes();
  }

  void run(const ExecutionSpace& space, const Lines<R>& lines, Complex<R>* /*work*/) const override {
    launch(space, lines, {{lines, length_}, {lines, length_}});
  }

  bool run_real(const ExecutionSpace& space, const Lines<R>& lines, const Complex<R>* roots) const override {
    const RealPlan<R> real(static_cast<int>(length_), roots);
    Lines<R> plain = lines;
    plain.direction = {};
    Lines<R> halved = lines;
    halved.direction.scale /= 2;
    launch(space, lines,
           lines.direction.sign < 0 ? PackWork<R>{{plain, length_ + 1}, {lines, length_}, real, {}}
                                    : PackWork<R>{{plain, length_}, {halved, length_ + 1}, {}, real});
    return true;
  }

 private:
  static const FftPlan& passes_of(const FftPlan& plan) { return plan.parts.empty() ? plan : plan.parts[0]; }

  void launch(const ExecutionSpace& space, const Lines<R>& lines, PackWork<R> work) const {
    const bool is_short = !work.before && !work.after && is_short_line<R>(length_) && is_contiguous(lines) &&
                          lines.in.shape.back() == length_ && lines.out.shape.back() == length_ &&
                          lines.twiddles.fine == nullptr;
    for (const Batch<3>& batch : batches_of(lines)) {
      const Offsets<3>& distances = batch.strides[0];
      work.ahead = {walk(lines.in, distances[0]), walk(lines.out, distances[1])};
      PackKernel<R> kernel{plan_, work, batch, {}};
      if (is_short && batch.rank == 1)
        kernel.short_lines = {lines.in.re, lines.out.re, {distances[0], distances[1]}, lines.direction};
      launch_teams("crunch::fft::vectorised", space,
                   {workers_for<Mapping::direct>(kernel.tiles()), 1, plan_.scratch_bytes}, kernel);
    }
  }

  /// Through the lines of a later pack, if lines lie along memory and fill most of it.
  template <class Real>
  [[nodiscard]] Lookahead::Walk walk(const Planes<Real>& array, Index distance) const {
    constexpr Index least_lead_bytes = 2048;
    const Index team_bytes = Pack<R>::width * distance * Index{sizeof(R)};
    if (array.strides.back() > 2 || distance <= 0 || distance > 4 * length_) return {array.re, 0, 0};
    const Index advances = (plan_.chirp ? 8 : 2) * Index{plan_.length};
    return {array.re, std::max(team_bytes, least_lead_bytes), ceil_div(team_bytes, advances)};
  }

  Index length_;
  MixedTables<R> tables_;
  std::optional<Chirp<R>> chirp_;
  PackPlan<R> plan_{};
};

}  // namespace

template <class R>
LineTransformPointer<R> make_cpu_many_lines(const ExecutionSpace& space, const FftPlan& plan,
                                            const Machine& machine) {
  return std::make_unique<ManyLinesTransform<R>>(space, plan, machine);
}

template LineTransformPointer<float> make_cpu_many_lines(const ExecutionSpace&, const FftPlan&,
                                                         const Machine&);
template LineTransformPointer<double> make_cpu_many_lines(const ExecutionSpace&, const FftPlan&,
                                                          const Machine&);

}  // namespace crunch::detail
