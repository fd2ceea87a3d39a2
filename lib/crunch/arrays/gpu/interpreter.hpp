#pragma once

// Runs a program on a GPU. A lane applies each instruction to all its elements, up to 16, so that finding the
// instruction costs each of them little. The latest result stays in registers. Operands, and results that are
// needed later, lie in slots of scratch, since registers can't be chosen at run time. A lane reads only what
// it has written itself, so there are no barriers.

#include "crunch/arrays/detail/operator.hpp"
#include "crunch/arrays/gpu/packets.hpp"

namespace crunch::detail::arrays {

/// Whether it is short and common enough to have code for each of a lane's elements. The others have code for
/// one packet, in a loop.
[[nodiscard]] constexpr bool is_quick(const Operation& operation) {
  using enum Function;
  const auto is_one_of = [&](std::initializer_list<Function> some) {
    return std::ranges::count(some, operation.function) > 0;
  };
  if (operation.function == conversion) return operation.in == operation.out;
  if (operation.in == type_of<f32> &&
      is_one_of({abs, sqrt, exp, log, divide, minimum, maximum, less, make_complex}))
    return true;
  if (operation.in == type_of<c64> && is_one_of({conj, real, imag, abs_squared})) return true;
  return operation.in.is_floating() && is_one_of({negative, square, add, subtract, multiply});
}

/// Whether it takes a call into the mathematical library, or dozens of instructions.
[[nodiscard]] constexpr bool is_heavy(const Operation& operation) {
  using enum Function;
  const auto is_within = [&](Function first, Function last) {
    return operation.function >= first && operation.function <= last;
  };
  if (operation.in.is_complex && (operation.function == sqrt || operation.function == sign)) return true;
  return is_within(exp, tan) || is_within(cbrt, arctanh) || is_within(power, arctan2) ||
         is_within(floor_divide, fmod) || is_within(nextafter, logaddexp) || operation.function == angle;
}

/// The codes of the operations on elements of up to so many bytes. The quick ones come first.
struct InstructionSet {
  std::array<int, operations.count> codes{};
  int quick = 0;
  int count = 0;

  constexpr explicit InstructionSet(int bytes) {
    for (const bool wants_quick : {true, false}) {
      quick = count;
      for (int code = 0; code < operations.count; ++code) {
        const Operation& operation = operations.entries[code];
        // With one element to a packet, the loop costs little beside the bytes that are moved.
        const bool is_unrolled = is_quick(operation) && (bytes < 16 || operation.widest_bytes() == 16);
        if (operation.widest_bytes() <= bytes && is_unrolled == wants_quick) codes[count++] = code;
      }
    }
  }
};

template <int Bytes>
inline constexpr InstructionSet instruction_set{Bytes};

template <int Code>
inline constexpr bool is_called = is_heavy(operations.entries[Code]) && !is_quick(operations.entries[Code]);

/// So that a kernel holds a heavy function once.
template <int Code>
CRUNCH_OUT_OF_LINE typename Operator<Code>::Out called(typename Operator<Code>::In a,
                                                       typename Operator<Code>::In b) {
  return Operator<Code>::of(a, b, false);
}

/// For programs whose widest elements have so many `Bytes`.
template <int Bytes>
class Interpreter {
 public:
  /// The elements of a packet.
  static constexpr int size = 16 / Bytes;

  explicit Interpreter(const Map& map)
      : count_(map.count),
        slots_(map.program->slots),
        length_(static_cast<int>(map.program->instructions.size())) {
    const Program& program = *map.program;
    const auto& codes = instruction_set<Bytes>.codes;
    std::ranges::transform(program.instructions, instructions_, [&](Instruction instruction) {
      instruction.code = static_cast<i16>(std::ranges::find(codes, instruction.code) - codes.begin());
      return instruction;
    });
    std::ranges::copy(program.constants, constants_);
    // Streams are begun first, so that they run while a lane waits for its other loads.
    for (const bool wants_streams : {true, false}) {
      for (std::size_t k = 0; k < program.operand_slots.size(); ++k) {
        const Operand operand{PacketArray<size>(map.arrays[k]), program.operand_slots[k]};
        if (operand.slot != Source::none && operand.array.is_streamed() == wants_streams)
          operands_[operand_count_++] = operand;
      }
    }
  }

  [[nodiscard]] int scratch_bytes(int lanes) const { return slots_ * lanes * int{sizeof(LaneValues)}; }

  /// The elements of the arrays.
  [[nodiscard]] CRUNCH_INLINE int count() const { return count_; }

  [[nodiscard]] CRUNCH_INLINE bool is_ragged(const Firsts& firsts) const {
    bool is_cut = false;
    CRUNCH_UNROLL
    for (const int first : firsts.of) is_cut |= first == (count_ & -size);
    return is_cut && count_ % size != 0;
  }

  CRUNCH_INLINE LaneValues run(const Firsts& firsts, int lane, Words* scratch) const {
    constexpr int slot_words = lane_packets * warp_lanes;
    Words* const own = scratch + lane / warp_lanes * slots_ * slot_words + lane % warp_lanes;
    const auto slot = [&](int number) CRUNCH_INLINED { return LaneSlot{own + number * slot_words}; };
    CRUNCH_ROLLED
    for (int k = 0; k < operand_count_; ++k)
      operands_[k].array.load(firsts, is_ragged(firsts), slot(operands_[k].slot));
    await_copies();

    LaneValues a{};
    LaneValues b{};
    CRUNCH_ROLLED
    for (int n = 0; n < length_; ++n) {
      const Instruction instruction = instructions_[n];
      if (instruction.b == Source::accumulator) {
        b = a;
      } else if (instruction.b != Source::none) {
        fetch(instruction.b, slot(instruction.b), b);
      }
      if (instruction.a != Source::accumulator) fetch(instruction.a, slot(instruction.a), a);
      execute(instruction.code, a, b, slot(instruction.condition));
      if (instruction.kept == Source::none) continue;
      CRUNCH_UNROLL
      for (int p = 0; p < lane_packets; ++p) slot(instruction.kept)[p] = a.packets[p];
    }
    return a;
  }

 private:
  struct Operand {
    PacketArray<size> array;
    int slot = 0;
  };

  static constexpr int quick_count = instruction_set<Bytes>.quick;
  static constexpr int code_count = instruction_set<Bytes>.count;
  template <int Number>
  static constexpr int code_of = instruction_set<Bytes>.codes[Number];

  CRUNCH_INLINE void fetch(int source, LaneSlot slot, LaneValues& values) const {
    if (source >= 0) {
      CRUNCH_UNROLL
      for (int p = 0; p < lane_packets; ++p) values.packets[p] = slot[p];
    } else {
      const Words constant = constants_[Source::constant(source)];
      CRUNCH_UNROLL
      for (Words& packet : values.packets) packet = constant;
    }
  }

  /// Leaves the result in `a`.
  CRUNCH_INLINE static void execute(int code, LaneValues& a, LaneValues& b, LaneSlot condition) {
    if (code < quick_count) {
      return with_constant<0, quick_count>(code, [&](auto number) CRUNCH_INLINED {
        CRUNCH_UNROLL
        for (int p = 0; p < lane_packets; ++p)
          apply<code_of<decltype(number)::value>>(a.packets[p], b.packets[p], condition[p]);
      });
    }
    // The packets take turns in the same registers.
    CRUNCH_ROLLED
    for (int p = 0; p < lane_packets; ++p) {
      Words result = a.packets[0];
      with_constant<quick_count, code_count>(code, [&](auto number) CRUNCH_INLINED {
        apply<code_of<decltype(number)::value>>(result, b.packets[0], condition[p]);
      });
      CRUNCH_UNROLL
      for (int next = 1; next < lane_packets; ++next) {
        a.packets[next - 1] = a.packets[next];
        b.packets[next - 1] = b.packets[next];
      }
      a.packets[lane_packets - 1] = result;
    }
  }

  template <int Code>
  CRUNCH_INLINE static void apply(Words& a, const Words& b, const Words& condition) {
    using In = typename Operator<Code>::In;
    typename Operator<Code>::Out results[size];
    CRUNCH_UNROLL
    for (int i = 0; i < size; ++i) {
      if constexpr (is_called<Code>) {
        results[i] = called<Code>(element_of<In>(a, i), element_of<In>(b, i));
      } else {
        const bool holds = Operator<Code>::function == Function::where && element_of<u8>(condition, i) != 0;
        results[i] = Operator<Code>::of(element_of<In>(a, i), element_of<In>(b, i), holds);
      }
    }
    CRUNCH_UNROLL
    for (int i = 0; i < size; ++i) set_element(a, i, results[i]);
  }

  int count_;
  int slots_;
  int length_;
  int operand_count_ = 0;
  Operand operands_[Chain::max_operands]{};
  Words constants_[Program::max_constants]{};
  Instruction instructions_[Program::max_instructions]{};
};

}  // namespace crunch::detail::arrays
