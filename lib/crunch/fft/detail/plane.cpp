#include "crunch/fft/detail/plane.hpp"

#include "crunch/fft/detail/access.hpp"
#include "crunch/fft/lengths.hpp"
#include "crunch/fft/team_fixed.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

/// The planes of all resident teams must fit the cache together.
constexpr std::array plane_lengths{16, 32, 64};

constexpr bool is_fixed(int length) {
  return std::count(fixed_lengths.begin(), fixed_lengths.end(), length) > 0;
}

template <class R, int Height, int Width>
struct PlaneKernel {
  using RowPlan = FixedPlan<R, Width, Walk::across>;
  using ColumnPlan = FixedPlan<R, Height, Walk::across>;
  static_assert(RowPlan::lanes == ColumnPlan::lanes);

  static constexpr int max_lanes = RowPlan::lanes;
  static constexpr int registers = 16 + 8 * sizeof(R);
  static constexpr int plane_points = Height * Width;
  static constexpr int team_planes =
      std::max(ceil_div(RowPlan::lines, Height), ceil_div(ColumnPlan::lines, Width));

  RowPlan row_plan;
  ColumnPlan column_plan;
  Direction<R> along_rows;
  Direction<R> down_columns;
  const Complex<R>* in;
  Complex<R>* out;
  Tiling<Index> planes;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    for_each_tile<Mapping::direct>(lanes.team(), planes, [&](const Tile<Index>& own) CRUNCH_INLINED {
      const Index start = own.begin * plane_points;
      const auto count = static_cast<int>(own.size());
      pass<1>(lanes, row_plan, along_rows, count * Height, in + start, out + start, scratch);
      lanes.barrier();
      pass<Width>(lanes, column_plan, down_columns, count * Width, out + start, out + start, scratch);
    });
  }

  /// Transforms `lines` lines whose points lie `Stride` apart.
  template <int Stride, class Plan>
  CRUNCH_INLINE static void pass(const Lanes& lanes, const Plan& plan, Direction<R> direction, int lines,
                                 const Complex<R>* from, Complex<R>* to, Scratch scratch) {
    const Tiling<int> rounds{.end = lines, .size = Plan::lines};
    for_each_tile<Mapping::sequential>(Worker{}, rounds, [&](const Tile<int>& round) CRUNCH_INLINED {
      const auto start = [&](int line) CRUNCH_INLINED {
        const auto index = static_cast<unsigned>(round.begin + line);
        return Stride == 1 ? index * Width : index / Width * plane_points + index % Width;
      };
      const auto load = [&](int line) CRUNCH_INLINED {
        return [&, first = from + start(line)](int i)
                   CRUNCH_INLINED { return direction.enter(first[i * Stride]); };
      };
      const auto store = [&](int line) CRUNCH_INLINED {
        return [&, first = to + start(line)](int k, const Complex<R>& bin)
                   CRUNCH_INLINED { first[k * Stride] = direction.leave(bin); };
      };
      team_fft(lanes.opaque(), plan, round.size(), load, store, scratch);
    });
  }
};

template <class R>
bool is_dense(const Planes<R>& array) {
  const Shape dense = dense_strides(array.shape);
  return is_interleaved(array) && std::equal(dense.begin(), dense.end(), array.strides.begin(),
                                             [](Index points, Index reals) { return 2 * points == reals; });
}

template <class R, int Height, int Width>
class FusedPlanes final : public PlaneTransform<R> {
 public:
  FusedPlanes(const ExecutionSpace& space, const Machine& machine)
      : machine_(machine),
        row_twiddles_(Kernel::RowPlan::make_twiddles(space)),
        column_twiddles_(Kernel::ColumnPlan::make_twiddles(space)) {}

  [[nodiscard]] bool run(const ExecutionSpace& space, const Lines<R>& rows,
                         Direction<R> columns) const override {
    if (!is_dense(rows.in) || !is_dense(rows.out)) return false;
    const Contiguous<R> access(rows);
    const Kernel kernel{
        {row_twiddles_.data()},
        {column_twiddles_.data()},
        rows.direction,
        columns,
        reinterpret_cast<const Complex<R>*>(access.in),
        reinterpret_cast<Complex<R>*>(access.out),
        {.end = element_count(rows.in.shape) / Kernel::plane_points, .size = Kernel::team_planes}};
    const int scratch_bytes = std::max(Kernel::RowPlan::scratch_bytes, Kernel::ColumnPlan::scratch_bytes);
    launch_teams(
        "crunch::fft::planes", space,
        {workers_for<Mapping::direct>(kernel.planes), Kernel::max_lanes, scratch_bytes, machine_.lane_order},
        kernel);
    return true;
  }

 private:
  using Kernel = PlaneKernel<R, Height, Width>;

  Machine machine_;
  Buffer<Complex<R>> row_twiddles_;
  Buffer<Complex<R>> column_twiddles_;
};

}  // namespace

template <class R>
std::unique_ptr<const PlaneTransform<R>> make_plane_transform(const ExecutionSpace& space, Index height,
                                                              Index width, const Machine& machine) {
  constexpr int lengths = plane_lengths.size();
  std::unique_ptr<const PlaneTransform<R>> transform;
  for_each_constant<0, lengths * lengths>([&]<int Pair>(Constant<Pair>) {
    constexpr int rows = plane_lengths[Pair / lengths];
    constexpr int columns = plane_lengths[Pair % lengths];
    if constexpr (is_fixed(rows) && is_fixed(columns)) {
      if (!machine.vectorised && height == rows && width == columns) {
        transform = std::make_unique<FusedPlanes<R, rows, columns>>(space, machine);
      }
    }
  });
  return transform;
}

template std::unique_ptr<const PlaneTransform<float>> make_plane_transform(const ExecutionSpace&, Index,
                                                                           Index, const Machine&);
template std::unique_ptr<const PlaneTransform<double>> make_plane_transform(const ExecutionSpace&, Index,
                                                                            Index, const Machine&);

}  // namespace crunch::detail
