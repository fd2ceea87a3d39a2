#include "crunch/fft/fft.hpp"

#include <map>
#include <mutex>

#include "crunch/ragged/detail/dense_copies.hpp"
#include "crunch/ragged/gpu/fft.hpp"
#include "crunch/ragged/ragged.hpp"
#include "crunch/team/threads.hpp"

namespace crunch {
namespace {

/// A size class is a length.
template <class R>
class RaggedFft final : public RaggedKernel {
 public:
  RaggedFft(const RaggedFftOptions& options, const Machine& machine)
      : RaggedKernel({options.complex_input ? point_bytes : point_bytes / 2,
                      options.fft.keep == Keep::all ? point_bytes : point_bytes / 2}),
        options_(options),
        machine_(machine) {
    options_.fft.axes = {1};
  }

  [[nodiscard]] Index result_size(Index rows) const override {
    // This runs for every item, so the usual case builds no shapes.
    if (options_.fft.lengths.empty() && rows <= max_fft_length)
      return options_.fft.transform == Transform::rfft && rows > 0 ? rows / 2 + 1 : rows;
    return fft_result_shape({1, rows}, options_.fft).back();
  }
  [[nodiscard]] Index size_class(Index rows) const override { return rows; }

  [[nodiscard]] Index work_bytes(Index pool_bytes, Index longest) const override {
    // Two dense arrays, and the work space and tables of the hungriest plan.
    constexpr Index arrays = 16;
    return arrays * dense_points(pool_bytes, longest) * point_bytes + pool_bytes +
           (is_pooled() ? PooledFfts<R>::shared_bytes + table_bytes(pool_bytes) : 0);
  }

  void reserve(const ExecutionSpace& space, Index pool_bytes, Index longest) override {
    in_ = allocate<Complex<R>>(space, "crunch::ragged::signals", dense_points(pool_bytes, longest));
    out_ = allocate<Complex<R>>(space, "crunch::ragged::spectra", dense_points(pool_bytes, longest));
    cache_room_ = pool_bytes;
    if (is_pooled()) pooled_ = detail::linked(make_pooled_ffts<R>)(space, table_bytes(pool_bytes), machine_);
  }

  void run(const ExecutionSpace& space, const ItemList& items) override {
    run_in(space, items, {0, static_cast<Index>(in_.size())});
  }

  /// A length with few items has too few teams for all the threads, and its plan is much of the work. So each
  /// thread takes such lengths whole, in its own part of the dense arrays.
  void run_classes(const ExecutionSpace& space, std::span<const ItemList> classes) override {
    const int threads = machine_.is_cpu ? machine_.threads : 1;
    if (threads == 1) return RaggedKernel::run_classes(space, classes);
    const Index part = static_cast<Index>(in_.size()) / threads;
    const auto points_of = [&](const ItemList& items) { return items.size() * span_of(items.size_class); };
    Index points = 0;
    for (const ItemList& items : classes) points += points_of(items);
    const auto is_small = [&](const ItemList& items) {
      return span_of(items.size_class) <= part && 2 * threads * points_of(items) <= points;
    };
    for_each_on_host(std::ssize(classes), threads, [&](Index i, int thread) {
      if (is_small(classes[i])) run_in(space, classes[i], {thread * part, part});
    });
    for (const ItemList& items : classes) {
      if (!is_small(items)) run(space, items);
    }
  }

  [[nodiscard]] std::string describe() const override { return "block pool, a plan for each length"; }

 private:
  static constexpr Index point_bytes = sizeof(Complex<R>);
  /// What a plan costs on the host, whatever its length.
  static constexpr Index plan_bytes = 4096;
  /// The lines in the widest SIMD pack.
  static constexpr Index pack_lines = 16;

  /// Some points of both dense arrays.
  struct Stretch {
    Index first;
    Index points;
  };

  /// For up to `lines` of one length at once.
  struct Plan {
    Fft<R> fft;
    Index lines;
  };

  [[nodiscard]] Index span_of(Index rows) const {
    return std::max({Index{1}, rows, options_.fft.lengths.empty() ? 0 : options_.fft.lengths.front()});
  }

  [[nodiscard]] Index dense_points(Index pool_bytes, Index longest) const {
    return std::max(span_of(longest),
                    std::min(pool_bytes / (32 * point_bytes), Index{machine_.threads} << 18));
  }

  [[nodiscard]] bool is_pooled() const {
    const FftOptions& fft = options_.fft;
    return !machine_.is_cpu && options_.complex_input && fft.lengths.empty() && !fft.centered && !fft.shift &&
           fft.keep == Keep::all && !options_.window;
  }

  static Index table_bytes(Index pool_bytes) {
    return std::clamp(pool_bytes / 2, Index{PooledFfts<R>::min_table_bytes}, Index{128} << 20);
  }

  void run_in(const ExecutionSpace& space, const ItemList& items, const Stretch& stretch) {
    const Index length = items.size_class;
    if (result_size(length) == 0) return;
    // As many lines as this launch has, in whole SIMD packs, if those fit.
    const Index lines = std::min(stretch.points / span_of(length), round_up(items.size(), pack_lines));
    const Plan* const known = known_plan(length);
    if (known != nullptr && known->lines >= std::min(lines, pack_lines * machine_.threads))
      return run_dense(space, *known, items, stretch);
    const Direction<R> direction{options_.fft.transform == Transform::ifft ? R{-1} : R{1},
                                 static_cast<R>(fft_scale(options_.fft, length))};
    if (pooled_ && pooled_->run(space, items, direction)) return;
    Plan plan{Fft<R>({lines, length}, options_for(length), machine_), lines};
    plan.fft.reserve(space, {lines, length});
    run_dense(space, plan, items, stretch);
    if (!keep(length, plan)) wait_for(space);
  }

  void run_dense(const ExecutionSpace& space, const Plan& plan, const ItemList& items,
                 const Stretch& stretch) const {
    const Index length = items.size_class;
    const Index bins = result_size(length);
    const Index lines = std::min(plan.lines, stretch.points / span_of(length));
    Complex<R>* const in = in_.data() + stretch.first;
    Complex<R>* const out = out_.data() + stretch.first;
    for (Index item = 0; item < items.size(); item += lines) {
      const ItemList part = items.part(item, lines);
      gather(space, part, length * sizes().row_bytes, in);
      plan.fft(space, view(in, sizes().row_bytes, {part.size(), length}).as_const(),
               view(out, sizes().element_bytes, {part.size(), bins}));
      scatter(space, part, bins * sizes().element_bytes, out);
    }
  }

  [[nodiscard]] FftOptions options_for(Index length) {
    FftOptions options = options_.fft;
    options.windows.clear();
    const std::scoped_lock lock(mutex_);
    if (options_.window && length > 0) options.windows = {options_.window(length)};
    return options;
  }

  [[nodiscard]] const Plan* known_plan(Index length) {
    const std::scoped_lock lock(mutex_);
    const auto known = plans_.find(length);
    return known != plans_.end() ? &known->second : nullptr;
  }

  /// Takes the plan over while there is room: lengths that came first are as likely to come again as any.
  [[nodiscard]] bool keep(Index length, Plan& plan) {
    const Index bytes = plan_bytes + plan.fft.bytes({plan.lines, length});
    const std::scoped_lock lock(mutex_);
    if (bytes > cache_room_ || plans_.contains(length)) return false;
    cache_room_ -= bytes;
    plans_.emplace(length, std::move(plan));
    return true;
  }

  static Planes<R> view(Complex<R>* data, Index element_bytes, const Shape& shape) {
    if (element_bytes == point_bytes) return planes(dense(data, shape));
    return planes(dense(reinterpret_cast<R*>(data), shape));
  }

  RaggedFftOptions options_;
  Machine machine_;
  Buffer<Complex<R>> in_;
  Buffer<Complex<R>> out_;
  std::unique_ptr<PooledFfts<R>> pooled_;
  /// For the plans, their room, and the caller's function for windows.
  std::mutex mutex_;
  std::map<Index, Plan> plans_;
  Index cache_room_ = 0;
};

}  // namespace

template <class R>
RaggedQueue ragged_fft(const RaggedFftOptions& options, const Machine& machine) {
  return {std::make_unique<RaggedFft<R>>(options, machine), machine};
}

template RaggedQueue ragged_fft<float>(const RaggedFftOptions&, const Machine&);
template RaggedQueue ragged_fft<double>(const RaggedFftOptions&, const Machine&);

}  // namespace crunch
