#include "crunch/filter/detail/mender.hpp"

#include "crunch/arrays/copy.hpp"
#include "crunch/core/error.hpp"
#include "crunch/team/detail/marked_items.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

/// The outputs j, j + up, j + 2 up and so on, which one lane sums at once. They use the same taps, on samples
/// that move on by `down`. A CPU's compiler vectorises the loops over them.
template <class T>
struct OutputRun {
  using R = Real<T>;
  static constexpr int most = on_gpu ? 1 : 32;

  /// The samples that the call has of the recording.
  const T* x;
  Index samples;
  /// Of those, the one that meets the first tap in the first output.
  Index newest;
  Index down;
  int outputs;
  int terms;
  const R* re;
  /// Null for real taps.
  const R* im;
  Index tap_step;

  /// Whether a sample that every output meets is `loud`.
  [[nodiscard]] CRUNCH_INLINE bool shares_a_sample(Level loud) const {
    return reaches(loud, newest + (outputs - 1) * down - terms + 1, newest + 1);
  }

  /// Whether all the samples that any output meets are zero.
  [[nodiscard]] CRUNCH_INLINE bool is_silent() const {
    return !any_of(newest - terms + 1, newest + (outputs - 1) * down + 1,
                   [](const T& sample) CRUNCH_INLINED { return !(sample == T{}); });
  }

  /// A long filter's terms are added in working precision a few at a time, and those sums in double.
  CRUNCH_INLINE void sum(Wide<T> (&totals)[most]) const {
    constexpr int at_once = 256;
    const auto begin = static_cast<int>(std::clamp<Index>(newest - samples + 1, 0, terms));
    const auto end = static_cast<int>(std::clamp<Index>(newest + (most - 1) * down + 1, 0, terms));
    CRUNCH_ROLLED
    for (int first = begin / at_once * at_once; first < end; first += at_once) {
      T sums[most] = {};
      add_terms(std::max(first, begin), std::min(first + at_once, end), sums);
      for (int m = 0; m < most; ++m) totals[m] = totals[m] + scalar_cast<Wide<T>>(sums[m]);
    }
  }

 private:
  [[nodiscard]] CRUNCH_INLINE bool reaches(Level level, Index begin, Index end) const {
    return any_of(begin, end, [&](const T& sample) CRUNCH_INLINED { return level_of(sample) >= level; });
  }

  template <class Test>
  [[nodiscard]] CRUNCH_INLINE bool any_of(Index begin, Index end, const Test& test) const {
    constexpr int at_once = on_gpu ? 4 : 64;
    end = std::min(end, samples);
    CRUNCH_ROLLED
    for (Index first = std::max<Index>(begin, 0); first < end; first += at_once) {
      const auto count = static_cast<int>(std::min<Index>(at_once, end - first));
      int found = 0;
      for (int i = 0; i < count; ++i) found |= test(read_only(x + first + i)) ? 1 : 0;
      if (found != 0) return true;
    }
    return false;
  }

  CRUNCH_INLINE void add_terms(int begin, int end, T (&sums)[most]) const {
    if constexpr (is_complex<T>) {
      if (im != nullptr)
        return add_products(begin, end, sums, [&](Index k) CRUNCH_INLINED { return T{re[k], im[k]}; });
    }
    add_products(begin, end, sums, [&](Index k) CRUNCH_INLINED { return re[k]; });
  }

  template <class TapAt>
  CRUNCH_INLINE void add_products(int begin, int end, T (&sums)[most], const TapAt& tap_at) const {
    const bool are_all_there = newest - (end - 1) >= 0 && newest - begin + (most - 1) * down < samples;
    const auto add = [&](Index step, const auto& is_there) CRUNCH_INLINED {
      for (int t = begin; t < end; ++t) {
        const auto tap = tap_at(t * tap_step);
        for (int m = 0; m < most; ++m) {
          const Index i = newest - t + m * step;
          if (is_there(i)) sums[m] = add_product(read_only(x + i), tap, sums[m]);
        }
      }
    };
    const auto always = [](Index /*i*/) CRUNCH_INLINED { return true; };
    if (most == 1 || (are_all_there && down == 1)) {
      add(1, always);
    } else if (are_all_there) {
      add(down, always);
    } else {
      add(down, [&](Index i) CRUNCH_INLINED { return i >= 0 && i < samples; });
    }
  }
};

/// A team searches some blocks, and takes its share of the runs of each that needs mending.
template <class T>
struct MendKernel {
  using R = Real<T>;
  using Run = OutputRun<T>;
  static constexpr int max_lanes = 256;
  static constexpr int registers = 64;

  FilterRows<T> rows;
  const R* re;
  const R* im;
  Index tap_stride;
  FilterOptions options;
  int block;
  /// The teams to a block.
  int shares;
  int searched;
  const BlockLevels* levels;
  Batch<4> batch;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const int first = lanes.team().rank / shares * searched;
    const auto up = static_cast<int>(options.up);
    const int runs = ceil_div(block, Run::most * up) * up;
    const int own_runs = ceil_div(runs, shares);
    const int first_run = lanes.team().rank % shares * own_runs;
    const auto mend_block = [&](int number) CRUNCH_INLINED {
      lanes.each([&](const Worker& lane) CRUNCH_INLINED {
        CRUNCH_ROLLED
        for (int run = first_run + lane.rank; run < std::min(first_run + own_runs, runs); run += lane.count)
          mend_run(batch(number), levels[number], run / up * Run::most * up + run % up);
      });
    };
    for_each_marked(
        lanes, first, std::min(first + searched, batch.count), scratch[Slot<std::uint32_t>{}],
        [&](int number) CRUNCH_INLINED { return levels[number].template needs_mending<R>(); }, mend_block);
  }

  /// The run that begins with output `j` of the block.
  CRUNCH_INLINE void mend_run(const FilterAt& at, const BlockLevels& found, int j) const {
    const Index up = options.up;
    const Index place = at[at_part] * block + j - rows.first_output;
    const auto outputs = static_cast<int>(std::min<Index>(ceil_div(block - j, up), int{Run::most}));
    if (outputs <= 0 || place >= rows.outputs || place + (outputs - 1) * up < 0) return;
    const Index position = (place + rows.first_output) * options.down + options.offset;
    const Index phase = position % up;
    const Index first_tap = at[at_taps] + phase * tap_stride;
    const Run run{.x = rows.x + at[at_samples],
                  .samples = rows.samples,
                  .newest = position / up - rows.first_sample,
                  .down = options.down,
                  .outputs = outputs,
                  .terms = static_cast<int>(ceil_div(options.taps - phase, up)),
                  .re = re + first_tap,
                  .im = im != nullptr ? im + first_tap : nullptr,
                  .tap_step = up * tap_stride};
    if (!found.is_spoilt<R>() && run.shares_a_sample(found.loud<R>())) return;
    Wide<T> totals[Run::most] = {};
    if (!run.is_silent()) run.sum(totals);
    for (int m = 0; m < Run::most; ++m) {
      const Index own = place + m * up;
      if (m < outputs && own >= 0 && own < rows.outputs)
        rows.y[at[at_outputs] + own] = scalar_cast<T>(totals[m]);
    }
  }
};

}  // namespace

template <class T>
void Mender<T>::reserve(const ExecutionSpace& space, const FilterSizes& sizes) {
  levels_ = allocate<Level>(space, "crunch::filter::levels", bytes(sizes) / Index{sizeof(Level)});
}

template <class T>
Survey Mender<T>::begin(const ExecutionSpace& space, const FilterCall<T>& call) const {
  Index words = 0;
  for (const Batch<4>& batch : call.parts(plan_.block, call.taps.strides).batches())
    words += Index{2} * batch.count;
  require_reserved(std::cmp_less_equal(words, levels_.size()));
  if constexpr (on_gpu) {
    fill_array(space, {}, {levels_.data(), Type{}, {words}, {1}}, machine_);
  } else {
    std::fill_n(levels_.data(), words, 0);
  }
  // Probes that lie closer than they must cost next to nothing at this distance, and their places fit an int.
  constexpr Index widest_spacing = 1 << 16;
  return {reinterpret_cast<BlockLevels*>(levels_.data()), static_cast<int>(plan_.back + plan_.ahead + 1),
          static_cast<int>(
              std::clamp<Index>(options_.taps / options_.up - probe_samples + 1, 1, widest_spacing))};
}

template <class T>
void Mender<T>::mend(const ExecutionSpace& space, const FilterCall<T>& call) const {
  using Kernel = MendKernel<T>;
  constexpr Index shared_outputs = 4096;
  const Index shares = ceil_div(plan_.block, shared_outputs);
  const auto* next = reinterpret_cast<const BlockLevels*>(levels_.data());
  for (const Batch<4>& batch : call.parts(plan_.block, call.taps.strides).batches()) {
    const BlockLevels* const levels = std::exchange(next, next + batch.count);
    // To look takes a CPU less time than to wake its threads.
    if (!on_gpu &&
        std::none_of(levels, next, [](const BlockLevels& own) { return own.needs_mending<Real<T>>(); }))
      continue;
    const int searched = items_to_search(batch.count, shares);
    launch_teams("crunch::filter::mend", space,
                 {ceil_div(batch.count, searched) * shares, machine_.is_cpu ? 1 : Kernel::max_lanes,
                  Scratch::alignment, machine_.lane_order},
                 Kernel{call.rows(), call.taps.re, call.taps.im, call.taps.strides.back(), options_,
                        static_cast<int>(plan_.block), static_cast<int>(shares), searched, levels, batch});
  }
}

template class Mender<f32>;
template class Mender<f64>;
template class Mender<c64>;
template class Mender<c128>;

}  // namespace crunch::detail
