#include "crunch/ragged/gpu/fft.hpp"

#include <cstring>
#include <functional>
#include <map>

#include "crunch/fft/detail/kernels.hpp"
#include "crunch/fft/detail/tables/host_tables.hpp"
#include "crunch/fft/team_fft.hpp"
#include "crunch/team/detail/batch.hpp"

namespace crunch {
namespace {

/// A line's offset is its place in the list.
template <class R>
struct PooledAccess {
  PoolView pool;
  const RaggedItem* items;

  [[nodiscard]] CRUNCH_INLINE auto source(const detail::LineOffsets& at) const {
    return [item = pool.item(read_only(&items[at[0]].handle))](int i)
               CRUNCH_INLINED { return *item.template shallow_address<Complex<R>>(i); };
  }
  [[nodiscard]] CRUNCH_INLINE auto sink(const detail::LineOffsets& at) const {
    return [line = static_cast<Complex<R>*>(items[at[0]].result)](int k, const Complex<R>& bin)
               CRUNCH_INLINED { line[k] = bin; };
  }
};

template <class Limits, class R, class Plan>
auto launcher(const Plan& plan, LaneOrder lane_order) {
  return [=](const ExecutionSpace& space, const ItemList& items, Direction<R> direction) {
    using Kernel = detail::LinesKernel<Limits, Plan, detail::ComplexWork<R, PooledAccess<R>>>;
    for (const Batch<3>& batch : coordinates<3>({items.size(), 1, 1}).batches()) {
      const Kernel kernel{{}, plan, {{items.pool, items.on_device}, direction}, batch};
      launch_teams("crunch::ragged::fft", space,
                   {workers_for<Mapping::direct>(kernel.tiles()), plan.lanes, plan.scratch_bytes, lane_order},
                   kernel);
    }
  };
}

/// The chirp of `length` points, then its two filters before their transform.
template <class R>
std::vector<Complex<R>> chirp_and_filters(Index length, const std::vector<c128>& shift) {
  const Index h = std::ssize(shift);
  std::vector<c128> chirp(h + 1);
  for (Index j = 0; j < length; ++j)
    chirp[j] = unit_root(chirp_power(j, length), 2 * length).template rounded<double>();
  std::vector<Complex<R>> table(3 * h);
  for (Index j = 0; j < h; ++j) {
    table[j] = scalar_cast<Complex<R>>(chirp[j]);
    set_filters(table.data() + h, j, h, chirp[j], chirp[h - j], shift[j]);
  }
  return table;
}

/// A batch may have a thousand lengths and little data of each, so planning is most of the work. The plans'
/// tables therefore share one buffer, and a new plan costs one small copy and no allocation.
template <class R>
class PlansByLength final : public PooledFfts<R> {
 public:
  PlansByLength(const ExecutionSpace& space, Index table_bytes, const Machine& machine);

  [[nodiscard]] bool run(const ExecutionSpace& space, const ItemList& items, Direction<R> direction) override;

 private:
  using Launcher = std::function<void(const ExecutionSpace&, const ItemList&, Direction<R>)>;
  /// Makes the launchers of the lengths that Bluestein pads to one size.
  using Family = std::function<Launcher(const ExecutionSpace&, int)>;

  [[nodiscard]] Launcher plan(const ExecutionSpace& space, Index length);
  [[nodiscard]] Launcher mixed(const ExecutionSpace& space, int length);
  template <int H>
  [[nodiscard]] Launcher bluestein(const ExecutionSpace& space, int length);

  /// Copies a table to the device. If the buffer is full, all plans are forgotten first.
  [[nodiscard]] Complex<R>* place(const ExecutionSpace& space, const std::vector<Complex<R>>& table);

  Machine machine_;
  Buffer<Complex<R>> tables_;
  Index used_ = 0;
  std::map<Index, Launcher> launchers_;
  std::map<int, Family> families_;
};

template <class R>
PlansByLength<R>::PlansByLength(const ExecutionSpace& space, Index table_bytes, const Machine& machine)
    : machine_(machine),
      tables_(
          allocate<Complex<R>>(space, "crunch::ragged::tables", table_bytes / Index{sizeof(Complex<R>)})) {}

template <class R>
bool PlansByLength<R>::run(const ExecutionSpace& space, const ItemList& items, Direction<R> direction) {
  auto known = launchers_.find(items.size_class);
  if (known == launchers_.end()) {
    Launcher made = plan(space, items.size_class);
    if (!made) return false;
    known = launchers_.emplace(items.size_class, std::move(made)).first;
  }
  known->second(space, items, direction);
  return true;
}

template <class R>
typename PlansByLength<R>::Launcher PlansByLength<R>::plan(const ExecutionSpace& space, Index length) {
  if (ItemTree(length * Index{sizeof(Complex<R>)}).depth > 0) return {};
  const FftPlan chosen = plan_fft(length, sizeof(Complex<R>), machine_);
  if (chosen.method == FftMethod::bluestein) return bluestein<256>(space, static_cast<int>(length));
  return chosen.parts.empty() && chosen.method != FftMethod::cpu_long_line
             ? mixed(space, static_cast<int>(length))
             : Launcher{};
}

template <class R>
typename PlansByLength<R>::Launcher PlansByLength<R>::mixed(const ExecutionSpace& space, int length) {
  constexpr int point_bytes = sizeof(Complex<R>);
  const MixedRequest request{mixed_radices(length), point_bytes};
  if (request.radices.count == 0 || mixed_capacity(request, machine_) == 0) return {};
  std::vector<Complex<R>> table = mixed_table<R>(request.radices);
  const std::vector<int> places = mixed_places(request.radices);
  const std::size_t twiddles = table.size();
  table.resize(twiddles + ceil_div(places.size() * sizeof(int), sizeof(Complex<R>)));
  std::memcpy(table.data() + twiddles, places.data(), places.size() * sizeof(int));

  const Complex<R>* const placed = place(space, table);
  const MixedPlan<R> made{mixed_shape(request, machine_), placed,
                          reinterpret_cast<const int*>(placed + twiddles)};
  return launcher<detail::Bounds<mixed_max_lanes(point_bytes), mixed_registers(point_bytes)>, R>(
      made, machine_.lane_order);
}

/// Pads to the next of a few powers of two, to keep the build short. A CPU runs only one, in the tests.
template <class R>
template <int H>
typename PlansByLength<R>::Launcher PlansByLength<R>::bluestein(const ExecutionSpace& space, int length) {
  if (length > H) {
    if constexpr (on_gpu && H < 4096) return bluestein<2 * H>(space, length);
    return {};
  }
  if (!families_.contains(H)) {
    using Plan = BluesteinPlan<R, H>;
    const BluesteinTables<R, H> common(space, H, machine_);
    const std::shared_ptr<const LineTransform<R>> padded =
        make_line_transform<R>(space, plan_fft(H, sizeof(Complex<R>), machine_), machine_);
    std::vector<c128> shift;
    for (int j = 0; j < H; ++j) shift.push_back(unit_root(j, Index{2} * H).template rounded<double>());

    families_[H] = [this, common, padded, shift](const ExecutionSpace& on, int n) -> Launcher {
      Complex<R>* const chirp = place(on, chirp_and_filters<R>(n, shift));
      const Planes<R> filters = planes(dense(chirp + H, {2, H}));
      padded->run(on, {filters.as_const(), filters}, nullptr);
      Plan made = common.plan();
      made.tables = {n, chirp, made.tables.shift, chirp + H};
      return launcher<detail::Bounds<Plan::lanes, Plan::registers>, R>(made, machine_.lane_order);
    };
  }
  return families_[H](space, length);
}

template <class R>
Complex<R>* PlansByLength<R>::place(const ExecutionSpace& space, const std::vector<Complex<R>>& table) {
  // Every table begins on a packet.
  const Index points = round_up(std::ssize(table), 2);
  if (used_ + points > static_cast<Index>(tables_.size())) {
    launchers_.clear();
    used_ = 0;
  }
  Complex<R>* const start = tables_.data() + std::exchange(used_, used_ + points);
  upload_bytes(space, start, table.data(), std::ssize(table) * Index{sizeof(Complex<R>)});
  return start;
}

}  // namespace

template <class R>
std::unique_ptr<PooledFfts<R>> make_pooled_ffts(const ExecutionSpace& space, Index table_bytes,
                                                const Machine& machine) {
  return std::make_unique<PlansByLength<R>>(space, table_bytes, machine);
}

template std::unique_ptr<PooledFfts<float>> make_pooled_ffts(const ExecutionSpace&, Index, const Machine&);
template std::unique_ptr<PooledFfts<double>> make_pooled_ffts(const ExecutionSpace&, Index, const Machine&);

}  // namespace crunch
