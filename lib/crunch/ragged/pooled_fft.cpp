#include "crunch/ragged/pooled_fft.hpp"

#include "crunch/fft/detail/kernels.hpp"
#include "crunch/fft/team_fft.hpp"
#include "crunch/team/coordinates.hpp"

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

/// `tables` keeps alive what `plan` points to.
template <class Limits, class R, class Plan, class Tables>
PooledFft launcher(const Plan& plan, const Tables& tables, Direction<R> direction, const Machine& machine) {
  return [=, owned = tables](const ExecutionSpace& space, const ItemList& items) {
    using Work = detail::ComplexWork<R, PooledAccess<R>>;
    for (const Batch<3>& batch : coordinates<3>({items.size(), 1, 1}).batches()) {
      const detail::LinesKernel<Limits, Plan, Work> kernel{
          {}, plan, {{items.pool, items.on_device}, direction}, batch};
      launch_teams(
          "crunch::ragged::fft", space,
          {workers_for<Mapping::direct>(kernel.tiles()), plan.lanes, plan.scratch_bytes, machine.lane_order},
          kernel);
    }
  };
}

template <class R>
PooledFft mixed(const ExecutionSpace& space, int length, Direction<R> direction, const Machine& machine) {
  constexpr int point_bytes = sizeof(Complex<R>);
  const MixedRequest request{mixed_radices(length), point_bytes};
  if (request.radices.count == 0 || mixed_capacity(request, machine) == 0) return {};
  const MixedTables<R> tables(space, request.radices);
  using Limits = detail::Bounds<mixed_max_lanes(point_bytes), mixed_registers(point_bytes)>;
  return launcher<Limits>(tables.plan(mixed_shape(request, machine)), tables, direction, machine);
}

/// Pads to the next of a few powers of two, to keep the build short. A CPU runs only one, in the tests.
template <class R, int H = 256>
PooledFft bluestein(const ExecutionSpace& space, int length, Direction<R> direction, const Machine& machine) {
  if (length <= H) {
    const BluesteinTables<R, H> tables(space, length, machine);
    return launcher<detail::Bounds<BluesteinPlan<R, H>::lanes, BluesteinPlan<R, H>::registers>>(
        tables.plan(), tables, direction, machine);
  }
  if constexpr (on_gpu && H < 4096) return bluestein<R, 2 * H>(space, length, direction, machine);
  return {};
}

}  // namespace

template <class R>
PooledFft make_pooled_fft(const ExecutionSpace& space, const FftPlan& plan, Direction<R> direction,
                          const Machine& machine) {
  if (machine.vectorised || ItemTree(plan.length * Index{sizeof(Complex<R>)}).depth > 0) return {};
  const auto length = static_cast<int>(plan.length);
  if (plan.method == FftMethod::bluestein) return bluestein(space, length, direction, machine);
  return plan.parts.empty() ? mixed(space, length, direction, machine) : PooledFft{};
}

template PooledFft make_pooled_fft(const ExecutionSpace&, const FftPlan&, Direction<float>, const Machine&);
template PooledFft make_pooled_fft(const ExecutionSpace&, const FftPlan&, Direction<double>, const Machine&);

}  // namespace crunch
