#include "crunch/fft/fft.hpp"

#include <map>
#include <optional>

#include "crunch/ragged/dense_copies.hpp"
#include "crunch/ragged/pooled_fft.hpp"
#include "crunch/ragged/ragged.hpp"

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
    if (is_pooled()) pooled_.emplace(space, table_bytes(pool_bytes), machine_);
  }

  /// A dense plan is kept while there is room: lengths that came first are as likely to come again as any.
  void run(const ExecutionSpace& space, const ItemList& items) override {
    const Index length = items.size_class;
    if (result_size(length) == 0) return;
    if (const auto known = plans_.find(length); known != plans_.end()) return known->second(space, items);
    const Direction<R> direction{options_.fft.transform == Transform::ifft ? R{-1} : R{1},
                                 static_cast<R>(fft_scale(options_.fft, length))};
    if (pooled_ && pooled_->run(space, items, direction)) return;
    const Plan plan = dense_plan(space, items);
    plan.run(space, items);
    if (plan.bytes <= cache_room_) {
      cache_room_ -= plan.bytes;
      plans_.emplace(length, plan.run);
    } else {
      space.fence();
    }
  }

  [[nodiscard]] std::string describe() const override { return "block pool, a plan for each length"; }

 private:
  static constexpr Index point_bytes = sizeof(Complex<R>);
  /// What a plan costs on the host, whatever its length.
  static constexpr Index plan_bytes = 4096;

  using Launcher = std::function<void(const ExecutionSpace&, const ItemList&)>;

  struct Plan {
    Launcher run;
    Index bytes;
  };

  [[nodiscard]] Index span_of(Index rows) const {
    return std::max({Index{1}, rows, options_.fft.lengths.empty() ? 0 : options_.fft.lengths.front()});
  }

  [[nodiscard]] Index dense_points(Index pool_bytes, Index longest) const {
    return std::max(span_of(longest), std::min(pool_bytes / (32 * point_bytes), Index{1} << 18));
  }

  [[nodiscard]] bool is_pooled() const {
    const FftOptions& fft = options_.fft;
    return !machine_.vectorised && options_.complex_input && fft.lengths.empty() && !fft.centered &&
           !fft.shift && fft.keep == Keep::all && !options_.window;
  }

  static Index table_bytes(Index pool_bytes) {
    return std::clamp(pool_bytes / 2, Index{PooledFfts<R>::min_table_bytes}, Index{128} << 20);
  }

  /// It takes as many lines at once as its first launch has, or a SIMD pack's worth, if those fit.
  [[nodiscard]] Plan dense_plan(const ExecutionSpace& space, const ItemList& first) const {
    const Index length = first.size_class;
    const Index lines =
        std::min(static_cast<Index>(in_.size()) / span_of(length), round_up(first.size(), 16));
    FftOptions options = options_.fft;
    options.windows.clear();
    if (options_.window && length > 0) options.windows = {options_.window(length)};
    const auto fft = std::make_shared<Fft<R>>(Shape{lines, length}, options, machine_);
    fft->reserve(space, {lines, length});

    const auto run = [this, fft, length, lines, bins = result_size(length)](const ExecutionSpace& on,
                                                                            const ItemList& items) {
      for (Index item = 0; item < items.size(); item += lines) {
        const ItemList part = items.part(item, lines);
        gather(on, part, length * sizes().row_bytes, in_.data());
        (*fft)(on, view(in_, sizes().row_bytes, {part.size(), length}).as_const(),
               view(out_, sizes().element_bytes, {part.size(), bins}));
        scatter(on, part, bins * sizes().element_bytes, out_.data());
      }
    };
    return {run, plan_bytes + fft->bytes({lines, length})};
  }

  static Planes<R> view(const Buffer<Complex<R>>& buffer, Index element_bytes, const Shape& shape) {
    if (element_bytes == point_bytes) return planes(dense(buffer.data(), shape));
    return planes(dense(reinterpret_cast<R*>(buffer.data()), shape));
  }

  RaggedFftOptions options_;
  Machine machine_;
  Buffer<Complex<R>> in_;
  Buffer<Complex<R>> out_;
  std::optional<PooledFfts<R>> pooled_;
  std::map<Index, Launcher> plans_;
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
