// The pieces that compiled chains are put together from. nvcc only translates this file to PTX, which the
// library holds as text. Each stencil is a kernel whose body is pasted into another. It meets its neighbours
// in ports, which are names for registers of 32 bits that the pasting replaces.
//
// The arithmetic is that of the interpreter, from the same headers, and so the bits are the same.

#include "crunch/arrays/compiled/arguments.hpp"

// The interpreter holds each long complex function once. Here they are inlined, since in code that the driver
// links, a call spills registers.
#pragma push_macro("__noinline__")
#undef __noinline__
#define __noinline__ __forceinline__
#include "crunch/arrays/detail/complex_inverses.hpp"
#pragma pop_macro("__noinline__")

#include "crunch/arrays/gpu/lane_operator.hpp"

namespace crunch::detail::arrays {

template <Stencil Name, int Number = 0>
__device__ void announce() {
  asm volatile(".reg .b32 %%port<16>; // stencil %0 %1" : : "n"(static_cast<int>(Name)), "n"(Number));
}

/// The ports that a value takes. The bits above a narrow integer mean nothing.
template <class T>
inline constexpr int ports = (sizeof(T) + 3) / 4;

template <class T, int First>
__device__ T read() {
  std::array<u32, ports<T>> words;
  for_each_constant<0, ports<T>>([&](auto k) {
    asm volatile("mov.b32 %0, %%port%1;" : "=r"(words[k]) : "n"(First + decltype(k)::value));
  });
  if constexpr (sizeof(T) < 4) {
    return static_cast<T>(words[0]);
  } else {
    return std::bit_cast<T>(words);
  }
}

template <int First, class T>
__device__ void write(const T& value) {
  if constexpr (sizeof(T) < 4) {
    write<First>(static_cast<u32>(value));
  } else {
    const auto words = std::bit_cast<std::array<u32, ports<T>>>(value);
    for_each_constant<0, ports<T>>([&](auto k) {
      asm volatile("mov.b32 %%port%1, %0;" : : "r"(words[k]), "n"(First + decltype(k)::value));
    });
  }
}

template <int Code>
__global__ void operation(Arguments /*arguments*/) {
  announce<Stencil::operation, Code>();
  using In = typename Operator<Code>::In;
  constexpr int result = 2 * ports<In> + 1;
  const In a = read<In, 0>();
  const In b = read<In, ports<In>>();
  if constexpr (is_shortened<Code>) {
    auto value = Shortcut<Code>::of(a, b);
    if (!Shortcut<Code>::takes(a, b)) value = called<Code>(a, b);
    write<result>(value);
  } else if constexpr (Operator<Code>::function == Function::copysign) {
    // CUDA 13.0 miscompiles the instruction in `-copysign(x, x)`, where both its operands are one register.
    using Bits = Raw<sizeof(In)>;
    constexpr Bits magnitude = ~Bits{0} >> 1;
    write<result>((std::bit_cast<Bits>(a) & magnitude) | (std::bit_cast<Bits>(b) & ~magnitude));
  } else {
    write<result>(of_element<Code>(a, b, read<u8, result - 1>() != 0));
  }
}

__global__ void outer_axis(Arguments /*arguments*/) {
  announce<Stencil::outer_axis>();
  constexpr int next = ports<OuterAxis>;
  const auto [period, step] = read<OuterAxis, 0>();
  write<next + 2>(read<u32, next + 1>() + period.divide(read<int, next>()).quotient * step);
}

/// Where a column begins in the array `(outer, terms, inner)`.
struct ColumnStart {
  int outer;
  int block;
  int term;
  int in_line;

  __device__ ColumnStart(const Columns& columns, int column) {
    const Division line = columns.line.divide(column);
    const Division item = columns.blocks.divide(line.quotient);
    outer = item.quotient;
    block = item.remainder;
    term = block * ReducePlan::depth << columns.log_strands;
    in_line = line.remainder;
  }

  /// Of a first strand.
  [[nodiscard]] __device__ Term first_term(const Columns& columns) const {
    return {0,
            columns.origin[term_result] + outer * columns.outer_pitch + block * columns.block_pitch + in_line,
            columns.origin[term_place] + term};
  }
};

/// The columns of this team, and the first of this lane among them.
struct TeamColumns {
  int first;
  int count;
  int own;

  __device__ explicit TeamColumns(const Columns& columns)
      : first(blockIdx.x * columns.per_team),
        count(std::min(columns.per_team, columns.count - first)),
        own(threadIdx.x * columns.per_lane) {}
};

__global__ void column_terms(const Arguments arguments) {
  announce<Stencil::column_terms>();
  const Columns& columns = arguments.columns;
  const TeamColumns team(columns);
  const ColumnStart start(columns, team.first + team.own);
  const int last_term = std::min(start.term + (ReducePlan::depth << columns.log_strands), columns.terms);
  const u32 first = (start.outer * columns.terms + start.term) * columns.inner.value() + start.in_line;
  const u32 end =
      team.own < team.count ? (start.outer * columns.terms + last_term) * columns.inner.value() : 0;
  write<0>(ColumnTerms{first >> columns.log_parts,
                       static_cast<u32>(columns.line.value()) >> columns.log_parts,
                       end >> columns.log_parts});
}

template <int Number>
using ReducerOf = std::variant_alternative_t<Number, AnyReducer>;

template <int Number>
using ValueOf = typename ReducerOf<Number>::Value;

template <int Number>
__device__ const ReducerOf<Number>& reducer_of(const Arguments& arguments) {
  return *reinterpret_cast<const ReducerOf<Number>*>(arguments.reducer);
}

extern __shared__ Words team_scratch[];

/// The values of a team's columns in scratch, and after them their places.
template <int Number>
struct HeldColumns {
  ValueOf<Number>* values;
  int* places;

  __device__ explicit HeldColumns(const Columns& columns)
      : values(reinterpret_cast<ValueOf<Number>*>(team_scratch)),
        places(reinterpret_cast<int*>(values + Columns::slot(columns.per_team))) {}
};

template <int Number>
__global__ void neutral(Arguments /*arguments*/) {
  announce<Stencil::neutral, Number>();
  write<0>(neutral_of<ReducerOf<Number>>());
}

template <int Number>
__global__ void take(const Arguments arguments) {
  announce<Stencil::take, Number>();
  using Value = ValueOf<Number>;
  constexpr int size = ports<Value>;
  Value value = read<Value, 0>();
  int place = read<int, size>();
  ReducerOf<Number>::take(value, place, reducer_of<Number>(arguments).term(read<Value, size + 1>()),
                          read<int, 2 * size + 1>());
  write<2 * size + 2>(value);
  write<3 * size + 2>(place);
}

template <int Number>
__global__ void store_column(const Arguments arguments) {
  announce<Stencil::store_column, Number>();
  using Value = ValueOf<Number>;
  const TeamColumns team(arguments.columns);
  if (team.own >= team.count) return;
  Term first = ColumnStart(arguments.columns, team.first + team.own).first_term(arguments.columns);
  first[term_result] += read<int, ports<Value> + 1>();
  reducer_of<Number>(arguments).store(first, read<Value, 0>(), read<int, ports<Value>>());
}

template <int Number>
__global__ void hold_column(const Arguments arguments) {
  announce<Stencil::hold_column, Number>();
  using Value = ValueOf<Number>;
  const TeamColumns team(arguments.columns);
  if (team.own >= team.count) return;
  const HeldColumns<Number> held(arguments.columns);
  const int slot = Columns::slot(team.own + read<int, ports<Value> + 1>());
  held.values[slot] = read<Value, 0>();
  if constexpr (ReducerOf<Number>::has_places) held.places[slot] = read<int, ports<Value>>();
}

template <int Number>
__global__ void merge_columns(const Arguments arguments) {
  announce<Stencil::merge_columns, Number>();
  const Columns& columns = arguments.columns;
  const TeamColumns team(columns);
  const HeldColumns<Number> held(columns);
  const auto place_at = [&](int slot) {
    return ReducerOf<Number>::has_places ? held.places[slot] << columns.log_strands : 0;
  };
  __syncthreads();
  CRUNCH_ROLLED
  for (int result = threadIdx.x; result < team.count >> columns.log_strands; result += blockDim.x) {
    const auto [line, inner] = columns.inner.divide(result);
    const int column = line * columns.line.value() + inner;
    ValueOf<Number> value = held.values[Columns::slot(column)];
    int place = place_at(Columns::slot(column));
    CRUNCH_UNROLL_BY(4)
    for (int strand = 1; strand < 1 << columns.log_strands; ++strand) {
      const int slot = Columns::slot(column + strand * columns.inner.value());
      ReducerOf<Number>::merge(value, place, held.values[slot], place_at(slot) + strand);
    }
    reducer_of<Number>(arguments).store(ColumnStart(columns, team.first + column).first_term(columns), value,
                                        place);
  }
}

/// Naming a kernel instantiates it.
template <int... Codes, int... Numbers>
auto all_stencils(std::integer_sequence<int, Codes...> /*codes*/,
                  std::integer_sequence<int, Numbers...> /*numbers*/) {
  return std::array{operation<Codes>...,      neutral<Numbers>...,     take<Numbers>...,
                    store_column<Numbers>..., hold_column<Numbers>..., merge_columns<Numbers>...};
}

auto stencils = all_stencils(std::make_integer_sequence<int, operations.count>{},
                             std::make_integer_sequence<int, std::variant_size_v<AnyReducer>>{});

}  // namespace crunch::detail::arrays
