#include "crunch/blas/detail/matmul_tiles.hpp"
#include "crunch/blas/team_matmul.hpp"
#include "crunch/core/constant.hpp"

namespace crunch::detail::matmul {
namespace {

template <class T>
struct CrewOperands {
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
  CrewOperands<T> operands;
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
void launch_in_crews(const ExecutionSpace& space, const MatmulPlan& plan, const Strided<const T>& a,
                     const Strided<const T>& b, const Strided<T>& out, const Machine& machine) {
  const Crews& crews = plan.crews;
  const CrewOperands<T> operands{a.data,
                                 b.data,
                                 out.data,
                                 {{a.strides, {plan.tile_rows(), plan.chunk}, crews.size.value()},
                                  {b.strides, {plan.chunk, plan.tile_columns.value()}, crews.size.value()},
                                  {out.strides.end()[-2], out.strides.back()}}};
  for (const Batch<operand_count>& tiles :
       tile_axes({plan.tile_rows(), plan.tile_columns.value()}, a, b, out).batches()) {
    const Launch launch = crews.launch(tiles.count, crews.count * crews.pitch * int{sizeof(T)}, machine);
    if (plan.options.inner > max_block_terms) {
      launch_teams("crunch::matmul", space, launch,
                   MatmulKernel<T, MatmulPlan::long_height, true>{plan, operands, tiles});
      continue;
    }
    for_each_constant<1, MatmulPlan::max_height + 1>([&]<int Height>(Constant<Height>) {
      if (Height != plan.height) return;
      launch_teams("crunch::matmul", space, launch, MatmulKernel<T, Height, false>{plan, operands, tiles});
    });
  }
}

template void launch_in_crews(const ExecutionSpace&, const MatmulPlan&, const Strided<const f32>&,
                              const Strided<const f32>&, const Strided<f32>&, const Machine&);
template void launch_in_crews(const ExecutionSpace&, const MatmulPlan&, const Strided<const f64>&,
                              const Strided<const f64>&, const Strided<f64>&, const Machine&);
template void launch_in_crews(const ExecutionSpace&, const MatmulPlan&, const Strided<const c64>&,
                              const Strided<const c64>&, const Strided<c64>&, const Machine&);
template void launch_in_crews(const ExecutionSpace&, const MatmulPlan&, const Strided<const c128>&,
                              const Strided<const c128>&, const Strided<c128>&, const Machine&);

}  // namespace crunch::detail::matmul
