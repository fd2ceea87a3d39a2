// Blocks that no fused kernel takes are laid out in memory, a bounded number at a time, for an Fft. A CPU
// keeps them in its cache.

#include "crunch/core/error.hpp"
#include "crunch/filter/detail/mender.hpp"
#include "crunch/team/cpu/pack_bytes.hpp"
#include "crunch/team/launch.hpp"
#include "crunch/team/threads.hpp"

namespace crunch::detail {
namespace {

enum class BlockStep { gather, multiply, scatter };

/// A team does one step for a stretch of one block.
template <class T>
struct BlockStepKernel {
  using R = Real<T>;
  using Point = Complex<R>;
  static constexpr int max_lanes = 256;
  static constexpr int registers = 40;
  static constexpr int stretch = 4096;

  BlockStep step;
  Blocks<T> blocks;
  Divisor up;
  const Point* responses;
  Point* lines;
  Survey survey;
  Batch<4> batch;

  /// A lone lane takes a plain loop, which a CPU's compiler vectorises.
  template <class Body>
  CRUNCH_INLINE static void for_each(const Worker& lane, int begin, int end, const Body& body) {
    if (!on_gpu && lane.count == 1) {
      for (int i = begin; i < end; ++i) body(i);
    } else {
      for (int i = begin + lane.rank; i < end; i += lane.count) body(i);
    }
  }

  CRUNCH_INLINE static Point paired(const T& first, [[maybe_unused]] const T& second) {
    if constexpr (is_complex<T>) {
      return first;
    } else {
      return {first, second};
    }
  }

  /// Returns the level of the lane's peak.
  CRUNCH_INLINE Level gather(const Worker& lane, const FilterAt& at, int begin, int end,
                             Point* __restrict__ line) const {
    const Index sample = floor_div(blocks.start(at), up.value());
    const BlockInput<T> input = blocks.input(at, sample);
    Level peak = 0;
    const auto put = [&](int i, const Point& point) CRUNCH_INLINED {
      line[i] = point;
      peak = std::max(peak, level_of(point));
    };
    if (up.value() == 1 && input.there.has(begin) && input.there.has(end - 1 + input.hop)) {
      const T* const second = input.x + input.hop;
      for_each(lane, begin, end, [&](int i) CRUNCH_INLINED { put(i, paired(input.x[i], second[i])); });
      return peak;
    }
    const auto phase = static_cast<int>(blocks.start(at) - sample * up.value());
    const auto value = [&](int i) CRUNCH_INLINED {
      const auto [index, between] = up.divide(phase + i);
      return between == 0 ? input.sample(index) : T{};
    };
    for_each(lane, begin, end, [&](int i) CRUNCH_INLINED { put(i, paired(value(i), value(i + input.hop))); });
    return peak;
  }

  /// The first team of a block takes its probes.
  CRUNCH_INLINE void gather_and_survey(const Lanes& lanes, int block, int begin, int end, Point* line) const {
    const FilterAt at = batch(block);
    const Index first = -floor_div(-blocks.start(at), up.value());
    const auto count =
        static_cast<int>(floor_div(blocks.start(at) + survey.positions - 1, up.value()) + 1 - first);
    Private<BlockLevels, max_lanes> found{};
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      found[lane].peak = gather(lane, at, begin, end, line);
      if (begin == 0) found[lane].quiet = survey.probe(lane, blocks.rows, at, first, count);
    });
    const auto number = [&](const Worker& /*lane*/) CRUNCH_INLINED { return block; };
    if (on_gpu || lanes.count() > 1) {
      survey.note<warp_lanes>(lanes, found, number);
    } else {
      survey.note<1>(lanes, found, number);
    }
  }

  CRUNCH_INLINE void scatter(const Worker& lane, const FilterAt& at, int begin, int end,
                             const Point* __restrict__ line) const {
    const BlockOutput<T> output = blocks.output(at);
    const Point* const first = line + blocks.lead;
    const int down = blocks.down.value();
    end = std::min(end, blocks.run);
    if (down > 1 || output.wanted.end - output.wanted.begin < blocks.block) {
      for_each(lane, begin, end, [&](int j) CRUNCH_INLINED { output(j, conj(first[j * down])); });
    } else if constexpr (is_complex<T>) {
      for_each(lane, begin, end, [&](int j) CRUNCH_INLINED { output.y[j] = {first[j].re, -first[j].im}; });
    } else {
      T* const second = output.y + output.run;
      for_each(lane, begin, end, [&](int j) CRUNCH_INLINED { output.y[j] = first[j].re; });
      for_each(lane, begin, end, [&](int j) CRUNCH_INLINED { second[j] = -first[j].im; });
    }
  }

  /// The inverse transform is the forward one between two conjugations.
  CRUNCH_INLINE static void multiply(const Worker& lane, const Point* response, int begin, int end,
                                     Point* __restrict__ line) {
    for_each(lane, begin, end, [&](int k) CRUNCH_INLINED { line[k] = conj(line[k]) * conj(response[k]); });
  }

  [[nodiscard]] CRUNCH_INLINE int stretches() const { return ceil_div(blocks.length, int{stretch}); }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    const int block = lanes.team().rank / stretches();
    const int begin = lanes.team().rank % stretches() * stretch;
    const int end = std::min(begin + stretch, blocks.length);
    Point* const line = lines + Index{block} * blocks.length;
    if (step == BlockStep::gather) return gather_and_survey(lanes, block, begin, end, line);
    const FilterAt at = batch(block);
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      if (step == BlockStep::multiply) multiply(lane, responses + at[at_taps], begin, end, line);
      if (step == BlockStep::scatter) scatter(lane, at, begin, end, line);
    });
  }
};

template <class T>
class StoredBlocks final : public Convolver<T> {
 public:
  using R = Real<T>;

  StoredBlocks(const FilterOptions& options, const FilterPlan& plan, const Machine& machine)
      : options_(options),
        plan_(plan),
        machine_(machine),
        responses_(options, plan, machine),
        mender_(options, plan, machine),
        fft_({1, plan.length}, {.axes = {1}}, machine),
        threads_(fft_.bytes({2, plan.length}) == fft_.bytes({1, plan.length}) ? machine.threads : 1) {}

  [[nodiscard]] Index bytes(const FilterSizes& sizes) const override {
    return responses_.bytes(sizes.filters) + mender_.bytes(sizes) + fft_.bytes({held(sizes), plan_.length}) +
           held(sizes) * line_bytes();
  }

  void reserve(const ExecutionSpace& space, const FilterSizes& sizes) override {
    held_ = held(sizes);
    responses_.reserve(space, sizes.filters);
    mender_.reserve(space, sizes);
    fft_.reserve(space, {held_, plan_.length});
    lines_ = allocate<Complex<R>>(space, "crunch::filter::blocks", held_ * plan_.length);
  }

  /// Where the transform needs no work space, each thread takes blocks of its own through all the steps.
  void run(const ExecutionSpace& space, const FilterCall<T>& call) const override {
    require_reserved(held_ > 0);
    const Index at_once = std::min(held_, for_one_thread() * machine_.threads / threads_);
    const Blocks<T> blocks(options_, plan_, call);
    const std::vector<Batch<4>> batches =
        call.parts(plan_.block, responses_.compute(space, call.taps)).batches(at_once);
    std::vector<Survey> surveys{mender_.begin(space, call)};
    for (const Batch<4>& batch : batches) {
      surveys.push_back(surveys.back());
      surveys.back().levels += batch.count;
    }
    for_each_on_host(
        std::ssize(batches), static_cast<int>(ceil_div(held_, at_once)), [&](Index i, int thread) {
          run_batch(space, blocks, surveys[i], batches[i], lines_.data() + thread * at_once * plan_.length);
        });
    mender_.mend(space, call);
  }

 private:
  [[nodiscard]] Index line_bytes() const { return plan_.length * Index{sizeof(Complex<R>)}; }

  /// A CPU's transform wants a line for each place of its SIMD packs.
  [[nodiscard]] Index for_one_thread() const {
    if (!machine_.is_cpu) return ceil_div(Index{64} << 20, line_bytes());
    return std::min(Index{pack_bytes / sizeof(R)}, ceil_div(Index{1} << 20, line_bytes()));
  }

  /// If it is more than one thread takes, it is a multiple of that.
  [[nodiscard]] Index held(const FilterSizes& sizes) const {
    const Index in_row =
        std::min(ceil_div(sizes.outputs, plan_.block) + 1, ceil_div(options_.outputs, plan_.block));
    const Index all = std::max<Index>(sizes.recordings * in_row, 1);
    return all <= for_one_thread()
               ? all
               : std::min<Index>(all / for_one_thread(), machine_.threads) * for_one_thread();
  }

  void run_batch(const ExecutionSpace& space, const Blocks<T>& blocks, const Survey& survey,
                 const Batch<4>& batch, Complex<R>* lines) const {
    using Kernel = BlockStepKernel<T>;
    const Planes<R> points = planes(dense(lines, {batch.count, plan_.length}));
    const auto launch = [&](const char* label, BlockStep step) {
      const Kernel kernel{step,   blocks, Divisor(static_cast<int>(options_.up)), responses_.data(), lines,
                          survey, batch};
      launch_teams(label, space,
                   {Index{batch.count} * kernel.stretches(), machine_.is_cpu ? 1 : Kernel::max_lanes, 0,
                    machine_.lane_order},
                   kernel);
    };
    launch("crunch::filter::gather", BlockStep::gather);
    fft_(space, points.as_const(), points);
    launch("crunch::filter::multiply", BlockStep::multiply);
    fft_(space, points.as_const(), points);
    launch("crunch::filter::scatter", BlockStep::scatter);
  }

  FilterOptions options_;
  FilterPlan plan_;
  Machine machine_;
  Responses<R> responses_;
  Mender<T> mender_;
  Fft<R> fft_;
  /// That may call the transform at once.
  int threads_;
  Index held_ = 0;
  Buffer<Complex<R>> lines_;
};

}  // namespace

template <class T>
ConvolverPointer<T> blocks_in_memory(const FilterOptions& options, const FilterPlan& plan,
                                     const Machine& machine) {
  return std::make_unique<StoredBlocks<T>>(options, plan, machine);
}

template ConvolverPointer<f32> blocks_in_memory(const FilterOptions&, const FilterPlan&, const Machine&);
template ConvolverPointer<f64> blocks_in_memory(const FilterOptions&, const FilterPlan&, const Machine&);
template ConvolverPointer<c64> blocks_in_memory(const FilterOptions&, const FilterPlan&, const Machine&);
template ConvolverPointer<c128> blocks_in_memory(const FilterOptions&, const FilterPlan&, const Machine&);

}  // namespace crunch::detail
