// The elementwise kernel of a GPU. A lane loads a few packets of each operand, and only then asks which
// function it computes. So one kernel serves all the functions of a signature, at one jump for each lane.

#include "crunch/arrays/detail/formulas.hpp"
#include "crunch/arrays/detail/kernels.hpp"
#include "crunch/core/packet.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail::arrays {
namespace {

/// An array, in groups of `Size` elements with successive numbers.
template <class T, int Size>
class PacketView {
 public:
  using Values = Packet<T, Size>;

  PacketView() = default;
  explicit PacketView(const MapArray& array)
      : data_(static_cast<T*>(array.data)), constant_(scalar_cast<T>(array.constant)), places_(array.places) {
    const bool within_rows = places_.rank == 1 || places_.extents[0].value() % Size == 0;
    aligned_ = within_rows && step() == 1 && reinterpret_cast<std::uintptr_t>(data_) % sizeof(Values) == 0;
    for (int axis = 1; axis < places_.rank; ++axis) aligned_ &= places_.strides[axis][0] % Size == 0;
  }

  [[nodiscard]] CRUNCH_INLINE Values load(int first) const {
    if (aligned_ && first + Size <= count())
      return *reinterpret_cast<const Values*>(data_ + places_(first)[0]);
    Values packet;
    CRUNCH_UNROLL
    for (int i = 0; i < Size; ++i) packet.values[i] = constant_;
    if (data_ != nullptr)
      each_element(first, [&](int i, const T& element) CRUNCH_INLINED { packet.values[i] = element; });
    return packet;
  }

  CRUNCH_INLINE void store(int first, const Values& packet) const {
    if (aligned_ && first + Size <= count()) {
      *reinterpret_cast<Values*>(data_ + places_(first)[0]) = packet;
    } else {
      each_element(first, [&](int i, T& element) CRUNCH_INLINED { element = packet.values[i]; });
    }
  }

 private:
  [[nodiscard]] CRUNCH_INLINE int count() const { return places_.count; }
  [[nodiscard]] CRUNCH_INLINE Index step() const { return places_.strides[0][0]; }

  /// A row, which is a run of the innermost axis, has two elements or more. So a packet that begins at a
  /// multiple of its size lies in at most two.
  template <class Body>
  CRUNCH_INLINE void each_element(int first, const Body& body) const {
    static_assert(Size <= 4);
    if (first >= count()) return;
    const int left = places_.extents[0].value() - places_.extents[0].divide(first).remainder;
    const Index in_row = places_(first)[0];
    const Index in_next_row = Size > 1 && left < Size ? places_(first + left)[0] - left * step() : 0;
    CRUNCH_UNROLL
    for (int i = 0; i < Size; ++i) {
      if (first + i < count()) body(i, data_[(i < left ? in_row : in_next_row) + i * step()]);
    }
  }

  T* data_ = nullptr;
  T constant_{};
  Batch<1> places_;
  /// One instruction moves a packet.
  bool aligned_ = false;
};

/// Out of line, so that a kernel holds a heavy function once, and not once for each of a lane's elements.
template <Function F, class In>
#ifdef __CUDACC__
__host__ __device__ __noinline__
#endif
    auto
    heavy_formula(In a, In b) {
  return formula<F>(a, b, b);
}

template <class In, class Out, int Arity>
struct MapKernel {
  static constexpr int max_lanes = 128;
  static constexpr int registers = sizeof(Real<In>) == 8 || Arity == 3 ? 64 : 48;
  static constexpr int size = 16 / std::max(sizeof(In), sizeof(Out));
  /// For each lane. One would keep too few bytes in flight.
  static constexpr int packets = 2;
  static constexpr int team_elements = max_lanes * packets * size;

  Function function;
  PacketView<In, size> operands[Arity];
  PacketView<Out, size> result;

  explicit MapKernel(const Map& map) : function(map.function), result(map.result) {
    for (int k = 0; k < Arity; ++k) operands[k] = PacketView<In, size>(map.operands[k]);
  }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      const int first = lanes.team().rank * team_elements + lane.rank * size;
      Packet<In, size> in[packets][Arity];
      Packet<Out, size> out[packets]{};
      CRUNCH_UNROLL
      for (int k = 0; k < Arity; ++k) {
        CRUNCH_UNROLL
        for (int p = 0; p < packets; ++p) in[p][k] = operands[k].load(first + p * max_lanes * size);
      }
      with_function<In, Out, Arity>(function, [&](auto chosen) CRUNCH_INLINED {
        CRUNCH_UNROLL
        for (int p = 0; p < packets; ++p) evaluate<decltype(chosen)::value>(in[p], out[p]);
      });
      CRUNCH_UNROLL
      for (int p = 0; p < packets; ++p) result.store(first + p * max_lanes * size, out[p]);
    });
  }

  template <Function F>
  CRUNCH_INLINE static void evaluate(const Packet<In, size> (&in)[Arity], Packet<Out, size>& out) {
    CRUNCH_UNROLL
    for (int i = 0; i < size; ++i) {
      const In a = in[0].values[i];
      const In b = in[Arity / 2].values[i];
      if constexpr (is_heavy<F, In>) {
        out.values[i] = heavy_formula<F>(a, b);
      } else {
        out.values[i] = scalar_cast<Out>(formula<F>(a, b, in[Arity - 1].values[i]));
      }
    }
  }
};

}  // namespace

void map_on_gpu(const ExecutionSpace& space, const Machine& machine, const Map& map) {
  with_signature(map.in, map.out, map.arity, [&]<class In, class Out, class Arity>(In, Out, Arity) {
    using Kernel = MapKernel<In, Out, Arity::value>;
    const Index teams = ceil_div(map.result.places.count, Kernel::team_elements);
    launch_teams("crunch::map::lanes", space, {teams, Kernel::max_lanes, 0, machine.lane_order}, Kernel(map));
  });
}

}  // namespace crunch::detail::arrays
