#include "crunch/blas/matmul.hpp"

#include "crunch/blas/detail/matmul_tiles.hpp"
#include "crunch/blas/team_matmul.hpp"
#include "crunch/core/constant.hpp"
#include "crunch/team/parts.hpp"
#include "crunch/team/profiling.hpp"

namespace crunch {
namespace {

using namespace detail::matmul;

template <class T>
struct Operands {
  const T* a;
  const T* b;
  T* out;
  MatmulWalks walks;
};

template <class T, int Height, bool Long>
struct MatmulKernel {
  static constexpr int max_lanes = Crews::max_lanes;
  static constexpr int registers = sizeof(T) == 16 ? 80 : (sizeof(T) == 8 || Height > 4 ? 64 : 40);

  MatmulPlan plan;
  Operands<T> operands;
  Batch<operand_count> tiles;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const CrewLanes crews(lanes, plan.crews, tiles.count);
    const auto tile_of = [&](int crew) CRUNCH_INLINED {
      const Offsets<operand_count> at = tiles(crews.item(crew));
      const Index rows = std::min<Index>(plan.tile_rows(), plan.options.rows - at[first_row]);
      const Index columns =
          std::min<Index>(plan.tile_columns.value(), plan.options.columns - at[first_column]);
      return MatmulTile<T>{operands.a + at[left],
                           operands.b + at[right],
                           operands.out + at[result],
                           {static_cast<int>(rows), static_cast<int>(columns)}};
    };
    team_matmul<Height, Long>(crews, plan, operands.walks, tile_of, scratch[Slot<T>{}]);
  }
};

}  // namespace

template <class T>
Matmul<T>::Matmul(const MatmulOptions& options, const Machine& machine)
    : machine_(machine), plan_(plan_matmul(options, sizeof(T), machine)) {}

template <class T>
void Matmul<T>::operator()(const ExecutionSpace& space, const Strided<const T>& a, const Strided<const T>& b,
                           const Strided<T>& out) const {
  const ProfilingRegion region("crunch::Matmul");
  if constexpr (!on_gpu) {
    if (machine_.vectorised) return launch_on_packs(space, plan_.options, a, b, out);
  }
  const Crews& crews = plan_.crews;
  const Operands<T> operands{a.data,
                             b.data,
                             out.data,
                             {{a.strides, {plan_.tile_rows(), plan_.chunk}, crews.size.value()},
                              {b.strides, {plan_.chunk, plan_.tile_columns.value()}, crews.size.value()},
                              {out.strides.end()[-2], out.strides.back()}}};
  for (const Batch<operand_count>& tiles :
       tile_axes({plan_.tile_rows(), plan_.tile_columns.value()}, a, b, out).batches()) {
    const Launch launch = crews.launch(tiles.count, crews.count * crews.pitch * int{sizeof(T)}, machine_);
    if (plan_.options.inner > max_block_terms) {
      launch_teams("crunch::matmul", space, launch,
                   MatmulKernel<T, MatmulPlan::long_height, true>{plan_, operands, tiles});
      continue;
    }
    for_each_constant<1, MatmulPlan::max_height + 1>([&]<int Height>(Constant<Height>) {
      if (Height != plan_.height) return;
      launch_teams("crunch::matmul", space, launch, MatmulKernel<T, Height, false>{plan_, operands, tiles});
    });
  }
}

#if CRUNCH_IN_PART(0)
template class Matmul<f32>;
template class Matmul<c64>;
#endif
#if CRUNCH_IN_PART(1)
template class Matmul<f64>;
template class Matmul<c128>;
#endif

}  // namespace crunch
