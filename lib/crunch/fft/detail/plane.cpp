#include "crunch/fft/detail/plane.hpp"

#include "crunch/fft/detail/mapped.hpp"
#include "crunch/fft/lengths.hpp"
#include "crunch/fft/team_fixed.hpp"
#include "crunch/team/launch.hpp"
#include "crunch/team/parts.hpp"

namespace crunch::detail {
namespace {

/// The planes of all resident teams must fit the cache together.
constexpr std::array plane_lengths{16, 32, 64};

constexpr bool is_fixed(int length) {
  return std::count(fixed_lengths.begin(), fixed_lengths.end(), length) > 0;
}

template <class R, int Height, int Width>
struct PlanePasses {
  using RowPlan = FixedPlan<R, Width, Walk::across>;
  using ColumnPlan = FixedPlan<R, Height, Walk::across>;
  static_assert(RowPlan::lanes == ColumnPlan::lanes);

  static constexpr int max_lanes = RowPlan::lanes;
  static constexpr int registers = 16 + 8 * sizeof(R);
  static constexpr int plane_points = Height * Width;
  static constexpr int team_planes =
      std::max(ceil_div(RowPlan::lines, Height), ceil_div(ColumnPlan::lines, Width));
  static constexpr int exchange_bytes = std::max(RowPlan::scratch_bytes, ColumnPlan::scratch_bytes);

  RowPlan row_plan;
  ColumnPlan column_plan;
  Direction<R> along_rows;
  Direction<R> down_columns;

  /// Transforms the rows of `count` planes, and then their columns. For line t of them all,
  /// `rows.source(t)` and `rows.sink(t)` are the functors of `team_fft`.
  template <class Rows, class Columns>
  CRUNCH_INLINE void run(const Lanes& lanes, int count, const Rows& rows, const Columns& columns,
                         Scratch scratch) const {
    pass(lanes, row_plan, along_rows, count * Height, rows, scratch);
    lanes.barrier();
    pass(lanes, column_plan, down_columns, count * Width, columns, scratch);
  }

  template <class Plan, class Access>
  CRUNCH_INLINE static void pass(const Lanes& lanes, const Plan& plan, Direction<R> direction, int lines,
                                 const Access& access, Scratch scratch) {
    const Tiling<int> rounds{.end = lines, .size = Plan::lines};
    for_each_tile<Mapping::sequential>(Worker{}, rounds, [&](const Tile<int>& round) CRUNCH_INLINED {
      const auto load = [&](int line) CRUNCH_INLINED {
        return [&, input = access.source(static_cast<unsigned>(round.begin + line))](int i)
                   CRUNCH_INLINED { return direction.enter(input(i)); };
      };
      const auto store = [&](int line) CRUNCH_INLINED {
        return [&, output = access.sink(static_cast<unsigned>(round.begin + line))](
                   int k, const Complex<R>& bin) CRUNCH_INLINED { output(k, direction.leave(bin)); };
      };
      team_fft(lanes.opaque(), plan, round.size(), load, store, scratch);
    });
  }
};

template <class Source, class Sink>
struct PassAccess {
  Source source;
  Sink sink;
};

template <class Source, class Sink>
CRUNCH_INLINE PassAccess<Source, Sink> pass_access(const Source& source, const Sink& sink) {
  return {source, sink};
}

/// Plain planes without gaps. The transformed rows wait in the output.
template <class R, int Height, int Width>
struct PlaneKernel : PlanePasses<R, Height, Width> {
  const Complex<R>* in;
  Complex<R>* out;
  Tiling<Index> planes;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    for_each_tile<Mapping::direct>(lanes.team(), planes, [&](const Tile<Index>& own) CRUNCH_INLINED {
      const Index start = own.begin * Height * Width;
      this->run(lanes, static_cast<int>(own.size()), DenseLines<1>{in + start, out + start},
                DenseLines<Width>{out + start, out + start}, scratch);
    });
  }

  /// Lines whose points lie `Stride` apart.
  template <int Stride>
  struct DenseLines {
    const Complex<R>* from;
    Complex<R>* to;

    CRUNCH_INLINE static unsigned start(unsigned line) {
      return Stride == 1 ? line * Width : line / Width * Height * Width + line % Width;
    }
    [[nodiscard]] CRUNCH_INLINE auto source(unsigned line) const {
      return [first = from + start(line)](int i) CRUNCH_INLINED { return first[i * Stride]; };
    }
    [[nodiscard]] CRUNCH_INLINE auto sink(unsigned line) const {
      return [first = to + start(line)](int k, const Complex<R>& bin)
                 CRUNCH_INLINED { first[k * Stride] = bin; };
    }
  };
};

/// Planes with options, whose output may be too small for the transformed rows. So those wait in scratch.
template <class R, int Height, int Width>
struct MappedPlaneKernel : PlanePasses<R, Height, Width> {
  using Passes = PlanePasses<R, Height, Width>;
  static constexpr bool large_scratch = true;
  /// Neighbouring lanes write to neighbouring rows, and then to the next point of each.
  static constexpr int pitch = Width + (sizeof(R) == 4 ? 2 : 1);
  static constexpr int scratch_bytes =
      Passes::exchange_bytes + Passes::team_planes * Height * pitch * sizeof(Complex<R>);

  ValueInput<Complex<R>> row_input;
  Places row_places;
  /// It reads scratch.
  ValueInput<Complex<R>> column_input;
  ValueOutput<R> output;
  /// In reals.
  Index in_row_stride;
  Index out_column_stride;
  Batch<2> planes;

  [[nodiscard]] CRUNCH_INLINE Tiling<int> tiles() const {
    return {.end = planes.count, .size = Passes::team_planes};
  }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    Complex<R>* const waiting = scratch[Slot<Complex<R>>{Passes::exchange_bytes}];
    for_each_tile<Mapping::direct>(lanes.team(), tiles(), [&](const Tile<int>& own) CRUNCH_INLINED {
      // A row of padding repeats the last real one; the columns never read it.
      const auto read_row = [&](unsigned line) CRUNCH_INLINED {
        const unsigned row = std::min(line % Height, column_input.stored - 1);
        return row_input.source(row_input.in + planes(own.begin + line / Height)[0] + row * in_row_stride, 0);
      };
      const auto write_row = [&](unsigned line) CRUNCH_INLINED {
        return [this, row = waiting + line * pitch](int k, const Complex<R>& bin)
                   CRUNCH_INLINED { row[row_places(k)] = bin; };
      };
      const auto read_column = [&](unsigned line) CRUNCH_INLINED {
        return column_input.source(waiting + line / Width * Height * pitch + line % Width, 0);
      };
      const auto write_column = [&](unsigned line) CRUNCH_INLINED {
        return output.sink({0, planes(own.begin + line / Width)[1] + line % Width * out_column_stride, 0});
      };
      this->run(lanes, own.size(), pass_access(read_row, write_row), pass_access(read_column, write_column),
                scratch);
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
        row_twiddles_(Passes::RowPlan::make_twiddles(space)),
        column_twiddles_(Passes::ColumnPlan::make_twiddles(space)) {}

  [[nodiscard]] bool run(const ExecutionSpace& space, const Lines<R>& rows,
                         const Lines<R>& columns) const override {
    const Passes passes{{row_twiddles_.data()}, {column_twiddles_.data()}, rows.direction, columns.direction};
    if (rows.is_plain() && columns.is_plain() && is_dense(rows.in) && is_dense(rows.out)) {
      run_plain(space, passes, rows);
      return true;
    }
    const bool suits = ValueInput<Complex<R>>::takes(rows, Width) && is_contiguous(rows.in) &&
                       rows.in.shape.end()[-2] > 0 && ValueOutput<R>::takes(columns) &&
                       std::abs(columns.out.strides.end()[-2]) <= 2 &&
                       Mapped::scratch_bytes <= machine_.large_scratch_bytes;
    if (suits) run_mapped(space, passes, rows, columns);
    return suits;
  }

 private:
  using Passes = PlanePasses<R, Height, Width>;
  using Mapped = MappedPlaneKernel<R, Height, Width>;

  void run_plain(const ExecutionSpace& space, const Passes& passes, const Lines<R>& rows) const {
    const PlaneKernel<R, Height, Width> kernel{
        passes,
        reinterpret_cast<const Complex<R>*>(rows.in.re),
        reinterpret_cast<Complex<R>*>(rows.out.re),
        {.end = element_count(rows.in.shape) / Passes::plane_points, .size = Passes::team_planes}};
    const Launch launch{workers_for<Mapping::direct>(kernel.planes), Passes::max_lanes,
                        Passes::exchange_bytes, machine_.lane_order};
    launch_teams("crunch::fft::planes", space, launch, kernel);
  }

  void run_mapped(const ExecutionSpace& space, const Passes& passes, const Lines<R>& rows,
                  const Lines<R>& columns) const {
    LineMap waiting = map_of(columns.in, columns.in_map, Height);
    waiting.stride = 2 * Mapped::pitch;
    const BatchAxes<2> planes(batch_shape(rows.in.shape, 2), {rows.in.strides, columns.out.strides});
    for (const Batch<2>& batch : planes.batches()) {
      const Mapped kernel{passes,
                          {rows, Width},
                          Places(map_of(rows.out, rows.out_map, Width)),
                          {columns, waiting},
                          {columns, Height},
                          rows.in.strides.end()[-2],
                          columns.out.strides.end()[-2],
                          batch};
      const Launch launch{workers_for<Mapping::direct>(kernel.tiles()), Passes::max_lanes,
                          Mapped::scratch_bytes, machine_.lane_order};
      launch_teams("crunch::fft::mapped_planes", space, launch, kernel);
    }
  }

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

#if CRUNCH_IN_PART(0)
template std::unique_ptr<const PlaneTransform<float>> make_plane_transform(const ExecutionSpace&, Index,
                                                                           Index, const Machine&);
#endif
#if CRUNCH_IN_PART(1)
template std::unique_ptr<const PlaneTransform<double>> make_plane_transform(const ExecutionSpace&, Index,
                                                                            Index, const Machine&);
#endif

}  // namespace crunch::detail
