// The CPU's kernel for long lines: a team folds one after another. Lines that lie side by side are moved as
// many at once as a pack is wide, and wait in scratch for their turn, so every layout has the same
// arithmetic.

#include <utility>

#include "crunch/fft/cpu/input.hpp"
#include "crunch/fft/cpu/long_line_plan.hpp"
#include "crunch/fft/cpu/output.hpp"
#include "crunch/fft/detail/kernels.hpp"
#include "crunch/fft/detail/methods.hpp"
#include "crunch/fft/detail/team/real.hpp"

namespace crunch::detail {
namespace {

/// Turns packs that hold one point of each line into packs of successive points of one line, or back. Pack p
/// of line l then is `points[p * width + l]`.
template <class R>
void transpose_squares(PackPoint<R>* points, int squares) {
  constexpr int width = Pack<R>::width;
  for (int square = 0; square < squares; ++square, points += width) {
    for (Pack<R> PackPoint<R>::* part : {&PackPoint<R>::re, &PackPoint<R>::im}) {
      Pack<R> rows[width];
      CRUNCH_UNROLL
      for (int i = 0; i < width; ++i) rows[i] = points[i].*part;
      transpose(rows);
      CRUNCH_UNROLL
      for (int i = 0; i < width; ++i) points[i].*part = rows[i];
    }
  }
}

/// If a pack holds the points from k on, `mirrored` of those from `half - k` on and of the pack before them
/// holds its mirror images.
template <class R>
CRUNCH_INLINE PackPoint<R> mirrored(const PackPoint<R>& high, const PackPoint<R>& low) {
  return {count_down(high.re, low.re), count_down(high.im, low.im)};
}

template <class R>
struct TeamOfLines : LongLinePlan<R> {
  static constexpr int lanes = 1;

  int lines;
  Slot<PackPoint<R>> waiting;
};

/// One side of the kernel. `Mover` is a PackInput or a PackOutput.
template <class Mover>
struct Side {
  Mover mover;
  /// Whether it moves one line, as packs of successive points. Otherwise it moves a point of several.
  bool is_along;
  /// Of a line.
  int packs;
  int value_bytes;
};

template <class R>
struct LongLineWork {
  static constexpr const char* label = "crunch::fft::folded";
  static constexpr int width = Pack<R>::width;
  using Point = PackPoint<R>;

  Side<PackInput<R>> in;
  Side<PackOutput<R>> out;
  const R* first_in;
  const R* first_out;
  /// For irfft, whose input has one more pack, and for rfft, whose output has.
  const Complex<R>* roots;

  [[nodiscard]] int scratch_bytes(const TeamOfLines<R>& plan) const { return plan.scratch_bytes; }

  template <class Locate>
  void operator()(const Lanes& lanes, const TeamOfLines<R>& plan, int count, const Locate& locate,
                  Scratch scratch) const {
    PackLines<R> lines;
    for (int l = 0; l < width; ++l) lines[l] = locate(std::min(l, count - 1));
    Point* const points = scratch[plan.points];
    Point* const waiting = scratch[plan.waiting];
    if (!in.is_along) {
      in.mover.gather(lines, waiting);
      transpose_squares(waiting, in.packs);
    }
    for (int l = 0; l < count; ++l) {
      Point* const input = in.packs > plan.packs ? scratch[Slot<Point>{}] : points;
      if (in.is_along) in.mover.gather(combs_of(lines[l]), input);
      for (int p = 0; p < in.packs && !in.is_along; ++p) input[p] = waiting[p * width + l];
      if (input != points) make_paired_spectrum(input, plan.packs, points);

      Lookahead ahead = after(lines, l, count);
      Point* output = plan.transform(lanes, scratch, ahead);
      if (out.packs > plan.packs) make_real_bins(std::exchange(output, points), plan.packs, points);

      if (out.is_along) out.mover.scatter(combs_of(lines[l]), output);
      // The spare places of a pack repeat its last line.
      for (int place = l; !out.is_along && place < (l + 1 < count ? l + 1 : width); ++place) {
        for (int p = 0; p < out.packs; ++p) waiting[p * width + place] = output[p];
      }
    }
    if (!out.is_along) {
      transpose_squares(waiting, out.packs);
      out.mover.scatter(lines, waiting);
    }
  }

  [[nodiscard]] static PackLines<R> combs_of(const LineOffsets& line) {
    PackLines<R> combs;
    for (int l = 0; l < width; ++l) combs[l] = {line[0], line[1], l};
    return combs;
  }

  /// A team's last line guesses that the lines go on as they did.
  [[nodiscard]] Lookahead after(const PackLines<R>& lines, int l, int count) const {
    const auto next = [&](int operand) {
      return l + 1 < count ? lines[l + 1][operand]
                           : 2 * lines[l][operand] - lines[std::max(l - 1, 0)][operand];
    };
    const auto walk = [&](const auto& side, const R* first, int operand) {
      return side.is_along
                 ? Lookahead::Walk(first, next(operand) * Index{sizeof(R)}, side.value_bytes * width / 2)
                 : Lookahead::Walk(first, 0, 0);
    };
    return {walk(in, first_in, 0), walk(out, first_out, 1)};
  }

  void make_paired_spectrum(Point* bins, int packs, Point* paired) const {
    // A real line has no imaginary part at zero frequency or at Nyquist.
    bins[0].im.values[0] = 0;
    bins[packs].im.values[0] = 0;
    for (int p = 0; p < packs; ++p) {
      const MirrorPair<Pack<R>> pair{bins[p], mirrored(bins[packs - p], bins[packs - p - 1])};
      paired[p] = conj(to_paired_bin(1, pair, load_pairs(&roots[p * width].re)));
    }
  }

  void make_real_bins(Point* paired, int packs, Point* bins) const {
    paired[packs] = paired[0];
    for (int p = packs; p-- > 0;) {
      const MirrorPair<Pack<R>> pair{paired[p], mirrored(paired[packs - p], paired[packs - p - 1])};
      const MirrorPair<Pack<R>> twice = to_real_bins(1, pair, load_pairs(&roots[p * width].re));
      bins[p] = twice.low;
      if (p == 0) bins[packs] = twice.high;
    }
    bins[0].im.values[0] = 0;
    bins[packs].im.values[0] = 0;
  }
};

template <class R>
class LongLineTransform final : public LineTransform<R> {
 public:
  LongLineTransform(const ExecutionSpace& space, const FftPlan& plan, const Machine& machine)
      : machine_(machine), length_(plan.length), tables_(space, plan.length, machine) {}

  void run(const ExecutionSpace& space, const Lines<R>& lines, Complex<R>* /*work*/) const override {
    launch(space, lines, input(lines, length_), output(lines, length_), nullptr);
  }

  bool run_real(const ExecutionSpace& space, const Lines<R>& lines, const Complex<R>* roots) const override {
    Lines<R> plain = lines;
    plain.direction = {};
    Lines<R> halved = lines;
    halved.direction.scale /= 2;
    if (lines.direction.sign < 0) {
      launch(space, lines, input(plain, length_ + 1), output(lines, length_), roots);
    } else {
      launch(space, lines, input(plain, length_), output(halved, length_ + 1), roots);
    }
    return true;
  }

 private:
  static constexpr int width = Pack<R>::width;

  /// Makes `map` that of the combs which a line is folded into, if the line is contiguous.
  template <class Mover, class Real>
  static Side<Mover> side(Lines<R>& lines, const Planes<Real>& array, LineMap& map, Index points) {
    map = map_of(array, map, points);
    const int distance = array.im == array.re + 1 ? 2 : 1;
    const bool is_along = map.stride == distance;
    const auto packs = static_cast<int>(ceil_div(points, width));
    if (is_along) map.step = width;
    return {{lines, is_along ? packs : points}, is_along, packs, distance * int{sizeof(R)}};
  }
  static auto input(Lines<R> lines, Index points) {
    return side<PackInput<R>>(lines, lines.in, lines.in_map, points);
  }
  static auto output(Lines<R> lines, Index points) {
    return side<PackOutput<R>>(lines, lines.out, lines.out_map, points);
  }

  void launch(const ExecutionSpace& space, const Lines<R>& lines, const Side<PackInput<R>>& in,
              const Side<PackOutput<R>>& out, const Complex<R>* roots) const {
    TeamOfLines<R> plan{tables_.plan(), width, {tables_.plan().scratch_bytes}};
    if (!in.is_along || !out.is_along) plan.scratch_bytes += (length_ + width) * sizeof(PackPoint<R>);
    launch_lines<Bounds<1, 1>>(space, machine_, lines, plan,
                               LongLineWork<R>{in, out, lines.in.re, lines.out.re, roots});
  }

  Machine machine_;
  Index length_;
  LongLineTables<R> tables_;
};

}  // namespace

template <class R>
LineTransformPointer<R> make_cpu_long_lines(const ExecutionSpace& space, const FftPlan& plan,
                                            const Machine& machine) {
  return std::make_unique<LongLineTransform<R>>(space, plan, machine);
}

template LineTransformPointer<float> make_cpu_long_lines(const ExecutionSpace&, const FftPlan&,
                                                         const Machine&);
template LineTransformPointer<double> make_cpu_long_lines(const ExecutionSpace&, const FftPlan&,
                                                          const Machine&);

}  // namespace crunch::detail
