// The method of detail/column_plan.hpp for a line that fits no team, but whose complex columns do. One kernel
// lays the columns out in work space, an Fft transforms them, and one kernel joins them. That crosses memory
// three times, where Makhoul's method around a four-step transform crosses it four times.

#include "crunch/core/error.hpp"
#include "crunch/cosine/detail/methods.hpp"
#include "crunch/cosine/gpu/join_pass.hpp"
#include "crunch/fft/fft.hpp"
#include "crunch/team/detail/elementwise.hpp"

namespace crunch::detail {
namespace {

/// Contiguous lines, and their tables as `[line][complex column][row]`.
template <class R>
struct LongColumns {
  const R* in;
  R* out;
  Complex<R>* points;
  Divisor width;
  int height;
  bool is_sine;

  [[nodiscard]] CRUNCH_INLINE int length() const { return width.value() * height; }
  [[nodiscard]] CRUNCH_INLINE int columns() const { return (width.value() + 1) / 2; }
  [[nodiscard]] CRUNCH_INLINE Complex<R>* table(Index line) const {
    return points + line * columns() * height;
  }
};

/// Moves samples to their columns, or back if transposed. A *run* is the samples of one row. The even runs of
/// a line are the upper rows, and the odd ones in reverse the lower rows. A team turns its runs in scratch.
template <class R, bool Transposed>
struct FoldSamples : LongColumns<R> {
  using LongColumns<R>::width;
  using LongColumns<R>::height;

  static constexpr int max_lanes = 256;
  static constexpr int registers = 24 + 6 * sizeof(R);
  static constexpr int team_runs = max_lanes;
  /// The padding gives the columns of two neighbouring runs different banks.
  static constexpr int half_pitch = team_runs / 2 + 1;
  static constexpr int scratch_bytes = max_butterfly * half_pitch * sizeof(Complex<R>);

  Divisor line_teams;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const Division team = line_teams.divide(lanes.team().rank);
    Complex<R>* const held = scratch[Slot<Complex<R>>{}];
    const auto move = [&](const Worker& lane, bool is_samples) CRUNCH_INLINED {
      is_samples ? move_samples(lane, team.quotient, team.remainder * team_runs, held)
                 : move_points(lane, team.quotient, team.remainder * team_runs, held);
    };
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED { move(lane, !Transposed); });
    lanes.each([&](const Worker& lane) CRUNCH_INLINED { move(lane, Transposed); });
  }

  CRUNCH_INLINE static int place(int run, int column) {
    return (2 * column + (run & 1)) * half_pitch + run / 2;
  }

  CRUNCH_INLINE void move_samples(const Worker& lane, Index line, int first_run, Complex<R>* held) const {
    const int count = std::min(+team_runs, height - first_run) * width.value();
    const Index start = line * this->length() + first_run * width.value() + lane.rank;
    // The samples of a lane are all even or all odd.
    const R sign = this->is_sine && (lane.rank & 1) != 0 ? -1 : 1;
    R samples[max_butterfly];
    CRUNCH_UNROLL
    for (int i = 0; i < max_butterfly; ++i)
      samples[i] = !Transposed && lane.rank + i * max_lanes < count ? this->in[start + i * max_lanes] : 0;
    CRUNCH_UNROLL
    for (int i = 0; i < max_butterfly; ++i) {
      if (lane.rank + i * max_lanes >= count) break;
      const auto [run, j] = width.divide(lane.rank + i * max_lanes);
      const int e = (run & 1) == 0 ? j : width.value() - 1 - j;
      R& real = (&held[place(run, e >> 1)].re)[e & 1];
      if constexpr (Transposed) {
        this->out[start + i * max_lanes] = sign * real;
      } else {
        real = sign * samples[i];
      }
    }
  }

  /// Half of the lanes take the upper rows, and half the lower ones.
  CRUNCH_INLINE void move_points(const Worker& lane, Index line, int first_run, Complex<R>* held) const {
    const int run = 2 * lane.rank % team_runs + 2 * lane.rank / team_runs;
    if (first_run + run >= height) return;
    const int pair = (first_run + run) / 2;
    Complex<R>* const row = this->table(line) + ((run & 1) == 0 ? pair : height - 1 - pair);
    Complex<R> own[max_butterfly / 2] = {};
    CRUNCH_UNROLL
    for (int c = 0; c < max_butterfly / 2; ++c) {
      if (c < this->columns()) own[c] = Transposed ? conj(row[c * height]) : held[place(run, c)];
      if (2 * c + 1 == width.value()) own[c].im = 0;
    }
    CRUNCH_UNROLL
    for (int c = 0; c < max_butterfly / 2; ++c) {
      if (c < this->columns()) (Transposed ? held[place(run, c)] : row[c * height]) = own[c];
    }
  }
};

/// The offsets are the line and q. It computes in double, since the Fft multiplies out some of its twiddles,
/// which leaves no accuracy to spare.
template <class R, bool Transposed>
struct JoinColumns : LongColumns<R> {
  using LongColumns<R>::height;

  static constexpr int registers = 128;

  const Complex<R>* twiddles;
  R first_scale;

  CRUNCH_INLINE void operator()(const Offsets<2>& at) const {
    const auto q = static_cast<int>(at[1]);
    if (2 * q > height) return;
    Complex<R>* const table = this->table(at[0]);
    const Index start = at[0] * this->length();
    with_constant<least_long_width, max_butterfly + 1>(
        this->width.value(), [&]<int Width>(Constant<Width>) CRUNCH_INLINED {
          const Join<R, Width, double> join{{height, this->is_sine, first_scale, twiddles},
                                            q,
                                            table + q,
                                            table + (q == 0 ? 0 : height - q),
                                            opaque(height)};
          if constexpr (Transposed) {
            join.from_values(this->in + start, 1);
          } else {
            join.to_values(this->out + start, 1);
          }
        });
  }
};

template <class R>
class CosineByLongColumns final : public CosineMethod<R> {
 public:
  CosineByLongColumns(const CosineOptions& options, int width, const Machine& machine)
      : options_(options),
        factors_{width, Radices{}.then(static_cast<int>(options.length / width))},
        machine_(machine),
        fft_(table_shape(1), {.axes = {1}}, machine) {}

  [[nodiscard]] Index bytes(LineCounts most) const override {
    const Shape tables = table_shape(piece_lines(most));
    const Index points = element_count(tables) + Index{factors_.width} * factors_.joins();
    return fft_.bytes(tables) + (2 * points + transposed_samples(most)) * Index{sizeof(R)};
  }

  void reserve(const ExecutionSpace& space, LineCounts most) override {
    piece_lines_ = piece_lines(most);
    fft_.reserve(space, table_shape(piece_lines_));
    points_ = allocate<Complex<R>>(space, "crunch::cosine::points", element_count(table_shape(piece_lines_)));
    if (most.inner > 1) rows_ = allocate<R>(space, "crunch::cosine::rows", transposed_samples(most));
    if (twiddles_.size() == 0)
      twiddles_ = upload(space, "crunch::cosine::joins", join_twiddles<R>(factors_, options_.scale));
  }

  void run(const ExecutionSpace& space, const CosineLines<R>& lines) const override {
    require_reserved(piece_lines_ > 0 && (lines.inner.value() == 1 || rows_.size() > 0));
    if (lines.inner.value() > 1) {
      return run_transposed<R>(space, lines, rows_, machine_,
                               [&](const ExecutionSpace&, const CosineLines<R>& rows) { run(space, rows); });
    }
    for (int first = 0; first < lines.count; first += piece_lines_) {
      const LongColumns<R> piece{lines.in + lines.start(first),
                                 lines.out + lines.start(first),
                                 points_.data(),
                                 Divisor(factors_.width),
                                 factors_.height(),
                                 options_.is_sine};
      const int count = std::min(piece_lines_, lines.count - first);
      options_.is_transposed ? run_piece<true>(space, piece, count) : run_piece<false>(space, piece, count);
    }
  }

  [[nodiscard]] std::string describe() const override {
    return "cosine of " + std::to_string(factors_.width) + " columns by " + fft_.describe();
  }

 private:
  [[nodiscard]] int piece_lines(LineCounts most) const {
    // With less, the ends of the kernels show.
    const Index room = 4 * gpu_work_bytes / (options_.length * Index{sizeof(R)});
    return static_cast<int>(std::min(most.outer * most.inner, room));
  }

  [[nodiscard]] Index transposed_samples(LineCounts most) const {
    return most.inner > 1 ? piece_lines(most) * options_.length : 0;
  }

  [[nodiscard]] Shape table_shape(Index lines) const {
    return {lines * factors_.complex_columns(), factors_.height()};
  }

  template <bool Transposed>
  void run_piece(const ExecutionSpace& space, const LongColumns<R>& piece, Index count) const {
    const auto fold = [&] {
      using Kernel = FoldSamples<R, Transposed>;
      const int teams = ceil_div(piece.height, Kernel::team_runs);
      launch_teams("crunch::cosine::fold", space,
                   {count * teams, Kernel::max_lanes, Kernel::scratch_bytes, machine_.lane_order},
                   Kernel{piece, Divisor(teams)});
    };
    const auto join = [&] {
      // Whole warps keep the runs of each line on their sectors.
      const BatchAxes<2> items({count, round_up(factors_.joins(), warp_lanes)}, {Shape{1, 0}, Shape{0, 1}});
      launch_elementwise(
          "crunch::cosine::join", space, items,
          JoinColumns<R, Transposed>{piece, twiddles_.data(), static_cast<R>(options_.first_scale)});
    };
    const Planes<R> points = planes(dense(points_.data(), table_shape(count)));
    Transposed ? join() : fold();
    fft_(space, points.as_const(), points);
    Transposed ? fold() : join();
  }

  CosineOptions options_;
  /// The whole height stands in the place of its radices, which are the Fft's.
  ColumnFactors factors_;
  Machine machine_;
  Fft<R> fft_;
  int piece_lines_ = 0;
  Buffer<Complex<R>> twiddles_;
  Buffer<Complex<R>> points_;
  Buffer<R> rows_;
};

}  // namespace

template <class R>
std::unique_ptr<CosineMethod<R>> make_gpu_long_columns(const CosineOptions& options, int width,
                                                       const Machine& machine) {
  return std::make_unique<CosineByLongColumns<R>>(options, width, machine);
}

template std::unique_ptr<CosineMethod<float>> make_gpu_long_columns(const CosineOptions&, int,
                                                                    const Machine&);
template std::unique_ptr<CosineMethod<double>> make_gpu_long_columns(const CosineOptions&, int,
                                                                     const Machine&);

}  // namespace crunch::detail
