// For lengths that no team holds, or that have a large prime factor: a kernel before an Fft, and one after.

#include <optional>

#include "crunch/core/error.hpp"
#include "crunch/cosine/detail/ends.hpp"
#include "crunch/cosine/large_primes.hpp"
#include "crunch/cosine/summed_fft.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

constexpr int end_lanes = 256;
constexpr int end_team_places = 8 * end_lanes;

template <class R>
struct CosineWeightsKernel {
  static constexpr int max_lanes = end_lanes;
  static constexpr int registers = 64;

  Makhoul makhoul;
  Roots::Lookup roots;
  WeightPlanes<R> weights;

  [[nodiscard]] CRUNCH_INLINE Tiling<int> tiles() const {
    return {.end = makhoul.pairs(), .size = end_team_places};
  }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch /*scratch*/) const {
    for_each_tile<Mapping::direct>(lanes.team(), tiles(), [&](const Tile<int>& own) CRUNCH_INLINED {
      lanes.each([&](const Worker& lane) CRUNCH_INLINED {
        for_each_index(lane, own.size(), [&](int i) CRUNCH_INLINED {
          weights.set(own.begin + i, makhoul.weights<R>(own.begin + i, roots));
        });
      });
    });
  }
};

template <class R>
struct CosineEndKernel : CosineEnd<R> {
  using CosineEnd<R>::lines;
  static constexpr int max_lanes = end_lanes;
  static constexpr int registers = 64;

  /// The teams for all the lines that lie side by side.
  Divisor teams;
  bool takes_packs;

  [[nodiscard]] CRUNCH_INLINE Index places() const {
    return Index{lines.inner.value()} *
           (this->moves_samples() ? lines.makhoul.length() : lines.makhoul.pairs());
  }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch /*scratch*/) const {
    const Division team = teams.divide(lanes.team().rank);
    const Index first = Index{team.remainder} * end_team_places;
    const Index end = std::min(first + end_team_places, places());
    if constexpr (!on_gpu) {
      if (takes_packs) {
        const Tile<int> done =
            move_in_packs<R>(*this, team.quotient, {static_cast<int>(first), static_cast<int>(end), true});
        move(lanes, team.quotient, first, done.begin);
        return move(lanes, team.quotient, done.end, end);
      }
    }
    move(lanes, team.quotient, first, end);
  }

  CRUNCH_INLINE void move(const Lanes& lanes, int outer, Index first, Index end) const {
    const Index inner = lines.inner.value();
    const auto first_index = static_cast<int>(first / inner);
    const auto first_line = static_cast<int>(first % inner);
    const Index start = outer * inner * lines.makhoul.length();
    Complex<R>* const own = this->points + outer * inner * lines.makhoul.points();
    const auto count = static_cast<int>(end - first);
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      if (this->moves_samples()) {
        return move_samples(lane, count, [&](int i) CRUNCH_INLINED {
          const auto [index, line] = lines.inner.divide(first_line + i);
          return sample_place(first_index + index, start + line, own + line);
        });
      }
      for_each_index(lane, count, [&](int i) CRUNCH_INLINED {
        const auto [index, line] = lines.inner.divide(first_line + i);
        move_pair(first_index + index, start + line + lines.first_bin(), own + line);
      });
    });
  }

  struct SamplePlace {
    Index offset;
    R* real;
    R sign;
  };

  CRUNCH_INLINE SamplePlace sample_place(int j, Index start, Complex<R>* line) const {
    const Index inner = lines.inner.value();
    const int place = lines.makhoul.place(j);
    return {start + j * inner, &line[(place >> 1) * inner].re + (place & 1),
            lines.makhoul.is_sine() && (j & 1) != 0 ? R{-1} : R{1}};
  }

  /// A GPU's lane reads several samples before it writes any, to have them in flight together.
  template <class PlaceOf>
  CRUNCH_INLINE void move_samples(const Worker& lane, int count, const PlaceOf& place_of) const {
    constexpr int depth = on_gpu ? 8 : 1;
    for (int first = lane.rank; first < count; first += depth * lane.count) {
      SamplePlace places[depth];
      R samples[depth];
      CRUNCH_UNROLL
      for (int i = 0; i < depth; ++i) {
        places[i] = place_of(std::min(first + i * lane.count, count - 1));
        samples[i] = places[i].sign * (this->is_before ? lines.in[places[i].offset] : *places[i].real);
      }
      CRUNCH_UNROLL
      for (int i = 0; i < depth; ++i) {
        if (first + i * lane.count >= count) break;
        *(this->is_before ? places[i].real : lines.out + places[i].offset) = samples[i];
        if (this->is_before && !lines.makhoul.is_paired()) places[i].real[1] = 0;
      }
    }
  }

  CRUNCH_INLINE void move_pair(int k, Index start, Complex<R>* line) const {
    const Makhoul& makhoul = lines.makhoul;
    const MirrorWeights<R> weights =
        this->weights.at(k, [](const R* plane) CRUNCH_INLINED { return read_only(plane); });
    const Index stride = lines.bin_stride();
    if (this->is_before) {
      const auto get = [&](int i) CRUNCH_INLINED { return lines.in[start + i * stride]; };
      makhoul.to_bins(k, weights, makhoul.values_of(k, get), line, lines.inner.value());
    } else {
      makhoul.from_bins(k, weights, line, lines.inner.value(),
                        [&](int i, R value) CRUNCH_INLINED { lines.out[start + i * stride] = value; });
    }
  }
};

/// With real points a value is the mean of two bins, whose errors differ. The type 2 needs that to make up
/// for Bluestein's method.
Makhoul makhoul_in_memory(const CosineOptions& options) {
  const bool takes_means = options.is_careful && !options.is_transposed && options.length <= max_fft_length &&
                           LargePrimes(options.length).has_larger;
  return takes_means ? Makhoul(options).unpaired() : Makhoul(options);
}

template <class R>
class CosineInMemory final : public CosineMethod<R> {
 public:
  CosineInMemory(const CosineOptions& options, const Machine& machine)
      : makhoul_(makhoul_in_memory(options)),
        machine_(machine),
        fft_(makhoul_.points(), options.is_careful ? LargePrimes(options.length).summed : Radices{},
             machine) {}

  [[nodiscard]] Index bytes(LineCounts most) const override {
    const auto roots = static_cast<Index>(6 * std::sqrt(makhoul_.length())) + 2;
    return fft_.bytes(piece_of(most)) + point_count(piece_of(most)) * Index{sizeof(Complex<R>)} +
           makhoul_.pairs() * Index{sizeof(MirrorWeights<R>)} + roots * Index{sizeof(c128)};
  }

  void reserve(const ExecutionSpace& space, LineCounts most) override {
    piece_ = piece_of(most);
    fft_.reserve(space, piece_);
    points_ = allocate<Complex<R>>(space, "crunch::cosine::points", point_count(piece_));
    if (roots_) return;
    roots_.emplace(space, Index{4} * makhoul_.length());
    weights_ =
        allocate<R>(space, "crunch::cosine::weights", Index{WeightPlanes<R>::count} * makhoul_.pairs());
    const CosineWeightsKernel<R> kernel{makhoul_, roots_->lookup(), {weights_.data(), makhoul_.pairs()}};
    launch_teams("crunch::cosine::weights", space, launch_of(kernel.tiles().count()), kernel);
  }

  void run(const ExecutionSpace& space, const CosineLines<R>& lines) const override {
    const int inner = lines.inner.value();
    require_reserved(roots_ && inner <= piece_.inner);
    const auto piece_lines = static_cast<int>(piece_.outer) * inner;
    for (int first = 0; first < lines.count; first += piece_lines) {
      run_piece(space, {makhoul_, lines.in + lines.start(first), lines.out + lines.start(first),
                        std::min(piece_lines, lines.count - first), lines.inner});
    }
  }

  [[nodiscard]] std::string describe() const override { return "cosine by " + fft_.describe(); }

 private:
  /// As many lines as are taken at once. A CPU keeps them in its cache.
  [[nodiscard]] LineCounts piece_of(LineCounts lines) const {
    const Index piece_bytes = machine_.is_cpu ? Index{machine_.threads} << 18 : gpu_work_bytes;
    const Index bytes = std::max<Index>(lines.inner, 1) * makhoul_.points() * Index{sizeof(Complex<R>)};
    return {std::min(lines.outer, ceil_div(piece_bytes, bytes)), lines.inner};
  }

  [[nodiscard]] Index point_count(LineCounts lines) const {
    return lines.outer * makhoul_.points() * lines.inner;
  }

  [[nodiscard]] Launch launch_of(Index teams) const {
    return {teams, machine_.is_cpu ? 1 : end_lanes, 0, machine_.lane_order};
  }

  void run_piece(const ExecutionSpace& space, const CosineLines<R>& lines) const {
    const LineCounts counts{lines.count / lines.inner.value(), lines.inner.value()};
    const auto launch = [&](bool is_before) {
      CosineEndKernel<R> kernel{{lines, points_.data(), {weights_.data(), makhoul_.pairs()}, is_before},
                                {},
                                machine_.is_cpu && counts.inner == 1 && makhoul_.is_paired()};
      kernel.teams = Divisor(static_cast<int>(ceil_div(kernel.places(), end_team_places)));
      launch_teams("crunch::cosine::end", space, launch_of(counts.outer * kernel.teams.value()), kernel);
    };
    launch(true);
    fft_(space, points_.data(), points_.data(), counts);
    launch(false);
  }

  Makhoul makhoul_;
  Machine machine_;
  SummedFft<R> fft_;
  std::optional<Roots> roots_;
  Buffer<R> weights_;
  LineCounts piece_;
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
