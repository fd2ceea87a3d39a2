#pragma once

// The elementwise kernel of a GPU. A lane loads a few packets of each operand, and only then asks which
// function it computes. So one kernel serves all the functions of a signature, at one jump for each lane.

#include "crunch/arrays/detail/formulas.hpp"
#include "crunch/arrays/detail/map.hpp"
#include "crunch/core/packet.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail::arrays {

/// An array, in groups of `Size` elements with successive numbers.
template <class T, int Size>
class PacketView {
 public:
  using Values = Packet<T, Size>;

  PacketView() = default;
  explicit PacketView(const MapArray& array)
      : data_(static_cast<T*>(array.data)), constant_(scalar_cast<T>(array.constant)), places_(array.places) {
    within_rows_ = places_.rank == 1 || places_.extents[0].value() % Size == 0;
    aligned_ = within_rows_ && step() == 1 && reinterpret_cast<std::uintptr_t>(data_) % sizeof(Values) == 0;
    for (int axis = 1; axis < places_.rank; ++axis) aligned_ &= places_.strides[axis][0] % Size == 0;
  }

  /// Beyond the end, the last element stands in.
  [[nodiscard]] CRUNCH_INLINE Values load(int first) const {
    Values packet;
    if (data_ == nullptr) {
      CRUNCH_UNROLL
      for (int i = 0; i < Size; ++i) packet.values[i] = constant_;
    } else if (is_in_one_row(first)) {
      const T* const start = at(first);
      if (aligned_) return *reinterpret_cast<const Values*>(start);
      CRUNCH_UNROLL
      for (int i = 0; i < Size; ++i) packet.values[i] = start[i * step()];
    } else {
      CRUNCH_UNROLL
      for (int i = 0; i < Size; ++i) packet.values[i] = *at(std::min(first + i, count() - 1));
    }
    return packet;
  }

  CRUNCH_INLINE void store(int first, const Values& packet) const {
    if (aligned_ && is_in_one_row(first)) {
      *reinterpret_cast<Values*>(at(first)) = packet;
    } else {
      CRUNCH_UNROLL
      for (int i = 0; i < Size; ++i) {
        if (first + i < count()) *at(first + i) = packet.values[i];
      }
    }
  }

 private:
  [[nodiscard]] CRUNCH_INLINE int count() const { return places_.count; }
  [[nodiscard]] CRUNCH_INLINE Index step() const { return places_.strides[0][0]; }
  [[nodiscard]] CRUNCH_INLINE T* at(int element) const { return data_ + places_(element)[0]; }
  [[nodiscard]] CRUNCH_INLINE bool is_in_one_row(int first) const {
    return within_rows_ && first + Size <= count();
  }

  T* data_ = nullptr;
  T constant_{};
  Batch<1> places_;
  /// No packet straddles two runs of the innermost axis.
  bool within_rows_ = false;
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

}  // namespace crunch::detail::arrays
