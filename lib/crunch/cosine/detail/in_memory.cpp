// For lengths that no team holds, or that have a large prime factor: a kernel before an Fft, and one after.

#include <optional>

#include "crunch/core/error.hpp"
#include "crunch/cosine/detail/methods.hpp"
#include "crunch/fft/fft.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

/// Moves either the samples or the values of y, to the points or from them. The points lie as the lines do.
template <class R>
struct CosineEnd {
  static constexpr int max_lanes = 256;
  static constexpr int registers = 64;
  static constexpr int team_places = 8 * max_lanes;

  CosineLines<R> lines;
  Complex<R>* points;
  Roots::Lookup roots;
  bool is_before;
  /// The teams for all the lines that lie side by side.
  Divisor teams;

  [[nodiscard]] CRUNCH_INLINE bool moves_samples() const {
    return is_before != lines.makhoul.is_transposed();
  }

  [[nodiscard]] CRUNCH_INLINE Index places() const {
    return Index{lines.inner.value()} * (moves_samples() ? lines.makhoul.length() : lines.makhoul.pairs());
  }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch /*scratch*/) const {
    const Index inner = lines.inner.value();
    const Division team = teams.divide(lanes.team().rank);
    const Index first = Index{team.remainder} * team_places;
    const auto first_index = static_cast<int>(first / inner);
    const auto first_line = static_cast<int>(first % inner);
    const Index start = team.quotient * inner * lines.makhoul.length();
    Complex<R>* const own = points + team.quotient * inner * lines.makhoul.points();
    const auto count = static_cast<int>(std::min(Index{team_places}, places() - first));
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      for_each_index(lane, count, [&](int i) CRUNCH_INLINED {
        const auto [index, line] = lines.inner.divide(first_line + i);
        if (moves_samples()) {
          move_sample(first_index + index, start + line, own + line);
        } else {
          move_pair(first_index + index, start + line + lines.first_bin(), own + line);
        }
      });
    });
  }

  CRUNCH_INLINE void move_sample(int j, Index start, Complex<R>* line) const {
    const Index inner = lines.inner.value();
    const int place = lines.makhoul.place(j);
    Complex<R>& point = line[place / 2 * inner];
    R& part = place % 2 == 0 ? point.re : point.im;
    const R sign = lines.makhoul.is_sine() && j % 2 == 1 ? -1 : 1;
    if (is_before) {
      if (!lines.makhoul.is_paired()) point.im = 0;
      part = sign * lines.in[start + j * inner];
    } else {
      lines.out[start + j * inner] = sign * part;
    }
  }

  CRUNCH_INLINE void move_pair(int k, Index start, Complex<R>* line) const {
    const Makhoul& makhoul = lines.makhoul;
    const MirrorWeights<R> weights = makhoul.weights<R>(k, roots);
    const Index stride = lines.bin_stride();
    if (is_before) {
      const auto get = [&](int i) CRUNCH_INLINED { return lines.in[start + i * stride]; };
      makhoul.to_bins(k, weights, makhoul.values_of(k, get), line, lines.inner.value());
    } else {
      makhoul.from_bins(k, weights, line, lines.inner.value(),
                        [&](int i, R value) CRUNCH_INLINED { lines.out[start + i * stride] = value; });
    }
  }
};

template <class R>
class CosineInMemory final : public CosineMethod<R> {
 public:
  CosineInMemory(const CosineOptions& options, const Machine& machine)
      : makhoul_(options), machine_(machine), fft_(shape_of({}), {.axes = {1}}, machine) {}

  [[nodiscard]] Index bytes(LineCounts most) const override {
    const auto roots = static_cast<Index>(6 * std::sqrt(makhoul_.length())) + 2;
    return fft_.bytes(shape_of(most)) + element_count(shape_of(most)) * Index{sizeof(Complex<R>)} +
           roots * Index{sizeof(c128)};
  }

  void reserve(const ExecutionSpace& space, LineCounts most) override {
    if (!roots_) roots_.emplace(space, Index{4} * makhoul_.length());
    fft_.reserve(space, shape_of(most));
    points_ = allocate<Complex<R>>(space, "crunch::cosine::points", element_count(shape_of(most)));
  }

  void run(const ExecutionSpace& space, const CosineLines<R>& lines) const override {
    const LineCounts counts{lines.count / lines.inner.value(), lines.inner.value()};
    require_reserved(roots_ && element_count(shape_of(counts)) <= static_cast<Index>(points_.size()));
    const auto launch = [&](bool is_before) {
      CosineEnd<R> kernel{lines, points_.data(), roots_->lookup(), is_before, {}};
      kernel.teams = Divisor(static_cast<int>(ceil_div(kernel.places(), CosineEnd<R>::team_places)));
      const int lanes = machine_.is_cpu ? 1 : CosineEnd<R>::max_lanes;
      launch_teams("crunch::cosine::end", space,
                   {counts.outer * kernel.teams.value(), lanes, 0, machine_.lane_order}, kernel);
    };
    const Planes<R> points = planes(dense(points_.data(), shape_of(counts)));
    launch(true);
    fft_(space, points.as_const(), points);
    launch(false);
  }

  [[nodiscard]] std::string describe() const override { return "cosine by " + fft_.describe(); }

 private:
  [[nodiscard]] Shape shape_of(LineCounts lines) const {
    return {lines.outer, makhoul_.points(), lines.inner};
  }

  Makhoul makhoul_;
  Machine machine_;
  Fft<R> fft_;
  std::optional<Roots> roots_;
  Buffer<Complex<R>> points_;
};

}  // namespace

template <class R>
std::unique_ptr<CosineMethod<R>> make_cosine_in_memory(const CosineOptions& options, const Machine& machine) {
  return std::make_unique<CosineInMemory<R>>(options, machine);
}

template std::unique_ptr<CosineMethod<float>> make_cosine_in_memory(const CosineOptions&, const Machine&);
template std::unique_ptr<CosineMethod<double>> make_cosine_in_memory(const CosineOptions&, const Machine&);

}  // namespace crunch::detail
