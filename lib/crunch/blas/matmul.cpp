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
    : machine_(machine),
      plan_(plan_matmul(options, sizeof(T), machine)),
      blocks_(plan_blocks(options, sizeof(Real<T>), is_complex<T>, machine)) {}

template <class T>
std::string Matmul<T>::describe() const {
  if (machine_.vectorised) return "strips of SIMD packs";
  return blocks_ ? blocks_->describe() : plan_.describe();
}

template <class T>
void Matmul<T>::operator()(const ExecutionSpace& space, const Strided<const T>& a, const Strided<const T>& b,
                           const Strided<T>& out) const {
  const ProfilingRegion region("crunch::Matmul");
  const OperandCheck check("crunch::Matmul", out.shape, 2);
  const Index rows = check.extent(a.shape, 2);
  check("a", a, {rows, plan_.options.inner});
  check("b", b, {plan_.options.inner, plan_.options.columns});
  check("out", out, {rows, plan_.options.columns});
  MatmulPlan plan = plan_;
  plan.options.rows = rows;
  if constexpr (!on_gpu) {
    if (machine_.vectorised) return launch_on_packs(space, plan.options, a, b, out);
  }
  if (blocks_) return launch_in_blocks(space, *blocks_, plan.options, a, b, out, machine_.lane_order);
  const Crews& crews = plan.crews;
  const Operands<T> operands{a.data,
                             b.data,
                             out.data,
                             {{a.strides, {plan.tile_rows(), plan.chunk}, crews.size.value()},
                              {b.strides, {plan.chunk, plan.tile_columns.value()}, crews.size.value()},
                              {out.strides.end()[-2], out.strides.back()}}};
  for (const Batch<operand_count>& tiles :
       tile_axes({plan.tile_rows(), plan.tile_columns.value()}, a, b, out).batches()) {
    const Launch launch = crews.launch(tiles.count, crews.count * crews.pitch * int{sizeof(T)}, machine_);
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

#if CRUNCH_IN_PART(0)
template class Matmul<f32>;
template class Matmul<c64>;
#endif
#if CRUNCH_IN_PART(1)
template class Matmul<f64>;
template class Matmul<c128>;
#endif

}  // namespace crunch
