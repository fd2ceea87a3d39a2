// A CPU's team takes a block from its samples to its outputs, folded into packs, without leaving scratch.

#include <optional>

#include "crunch/core/error.hpp"
#include "crunch/fft/cpu/long_line_plan.hpp"
#include "crunch/filter/detail/mender.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

using Levels [[gnu::vector_size(pack_bytes)]] = Level;

template <class T>
struct CachedBlockKernel {
  using R = Real<T>;
  using Point = PackPoint<R>;
  static constexpr int max_lanes = 1;
  static constexpr int registers = 32;
  static constexpr int width = Pack<R>::width;

  LongLinePlan<R> plan;
  Blocks<T> blocks;
  const Complex<R>* responses;
  Survey survey;
  Batch<4> batch;

  void operator()(const Lanes& lanes, Scratch scratch) const {
    const FilterAt at = batch(lanes.team().rank);
    const BlockInput<T> input = blocks.input(at, blocks.start(at));
    const BlockOutput<T> output = blocks.output(at);
    Point* const points = scratch[plan.points];
    const Level peak = gather(input, points);
    survey.levels[lanes.team().rank] = {
        peak, survey.probe({0, 1}, blocks.rows, at, blocks.start(at), survey.positions)};

    // The four outer passes ask for the next block's new samples, and for the places of this one's outputs.
    constexpr int step = pack_bytes / 2;
    Lookahead ahead({input.x, (blocks.length + input.hop) * Index{sizeof(T)}, step},
                    {output.y, 0, step / blocks.down.value()});
    const Point* const bins = plan.transform(lanes, scratch, ahead);
    // The inverse transform is the forward one between two conjugations.
    const Complex<R>* const response = responses + at[at_taps];
    for (Index p = 0; p < plan.packs; ++p) points[p] = conj(bins[p] * load_pairs(&response[p * width].re));
    scatter(plan.transform(lanes, scratch, ahead), output);
  }

  /// Returns the level of the peak.
  Level gather(const BlockInput<T>& input, Point* points) const {
    Levels peaks{};
    for (int i = 0; i < blocks.length; i += width, ++points) {
      if (!input.there.has(i) || !input.there.has(i + input.hop + width - 1)) {
        for (int l = 0; l < width; ++l) {
          const Complex<R> point = input(i + l);
          points->re.values[l] = point.re;
          points->im.values[l] = point.im;
        }
      } else if constexpr (is_complex<T>) {
        *points = load_pairs(&input.x[i].re);
      } else {
        *points = {Pack<R>::load(input.x + i), Pack<R>::load(input.x + i + input.hop)};
      }
      const Levels re = Levels(points->re.values) << 1;
      const Levels im = Levels(points->im.values) << 1;
      const Levels larger = re > im ? re : im;
      peaks = larger > peaks ? larger : peaks;
    }
    // The leading bits of a double are the second of its two words.
    constexpr int words = sizeof(R) == 8 ? 2 : 1;
    Level peak = 0;
    for (int l = 1; l <= width; ++l) peak = std::max(peak, Level{peaks[l * words - 1]});
    return peak;
  }

  void scatter(const Point* points, const BlockOutput<T>& output) const {
    const int down = blocks.down.value();
    int j = 0;
    if (down == 1 && blocks.lead % width == 0 && output.wanted.end - output.wanted.begin == blocks.block) {
      for (const Point* pack = points + blocks.lead / width; j < blocks.run; j += width, ++pack) {
        const Point values = conj(*pack);
        if constexpr (is_complex<T>) {
          zip<0>(values).store(&output.y[j].re);
          zip<1>(values).store(&output.y[j].re + width);
        } else {
          values.re.store(output.y + j);
          values.im.store(output.y + j + output.run);
        }
      }
    }
    for (; j < blocks.run; ++j) {
      const unsigned i = blocks.lead + j * down;
      output(j, {points[i / width].re.values[i % width], -points[i / width].im.values[i % width]});
    }
  }
};

template <class T>
class CachedBlocks final : public Convolver<T> {
 public:
  using R = Real<T>;

  CachedBlocks(const FilterOptions& options, const FilterPlan& plan, const Machine& machine)
      : options_(options),
        plan_(plan),
        machine_(machine),
        responses_(options, plan, machine),
        mender_(options, plan, machine) {}

  [[nodiscard]] Index bytes(const FilterSizes& sizes) const override {
    return responses_.bytes(sizes.filters) + mender_.bytes(sizes) +
           2 * plan_.length * Index{sizeof(Complex<R>)};
  }

  void reserve(const ExecutionSpace& space, const FilterSizes& sizes) override {
    responses_.reserve(space, sizes.filters);
    mender_.reserve(space, sizes);
    if (!tables_) tables_.emplace(space, plan_.length, machine_);
  }

  void run(const ExecutionSpace& space, const FilterCall<T>& call) const override {
    require_reserved(tables_.has_value());
    const LongLinePlan<R>& line = tables_->plan();
    Survey survey = mender_.begin(space, call);
    for (const Batch<4>& batch : call.parts(plan_.block, responses_.compute(space, call.taps)).batches()) {
      launch_teams("crunch::filter::in_cache", space, {batch.count, 1, line.scratch_bytes},
                   CachedBlockKernel<T>{line, {options_, plan_, call}, responses_.data(), survey, batch});
      survey.levels += batch.count;
    }
    mender_.mend(space, call);
  }

 private:
  FilterOptions options_;
  FilterPlan plan_;
  Machine machine_;
  Responses<R> responses_;
  Mender<T> mender_;
  std::optional<LongLineTables<R>> tables_;
};

}  // namespace

template <class T>
ConvolverPointer<T> cpu_blocks(const FilterOptions& options, const FilterPlan& plan, const Machine& machine) {
  if (plan.length % (Pack<Real<T>>::width * Pack<Real<T>>::width) != 0 ||
      !std::has_single_bit(std::uint64_t(plan.length)))
    throw InputError("a block in the cache needs a power of two, from 256 on");
  return std::make_unique<CachedBlocks<T>>(options, plan, machine);
}

template ConvolverPointer<f32> cpu_blocks(const FilterOptions&, const FilterPlan&, const Machine&);
template ConvolverPointer<f64> cpu_blocks(const FilterOptions&, const FilterPlan&, const Machine&);
template ConvolverPointer<c64> cpu_blocks(const FilterOptions&, const FilterPlan&, const Machine&);
template ConvolverPointer<c128> cpu_blocks(const FilterOptions&, const FilterPlan&, const Machine&);

}  // namespace crunch::detail
