#pragma once

// Runs a program on a GPU. A lane applies each instruction to all its elements, up to 16, so that finding the
// instruction costs each of them little. The latest result stays in registers. Operands, and results that are
// needed later, lie in slots of scratch, since registers can't be chosen at run time. A lane reads only the
// constants and what it has written itself, so the instructions need no barriers.

#include "crunch/arrays/detail/operator.hpp"
#include "crunch/arrays/gpu/packets.hpp"
#include "crunch/team/lanes.hpp"
#include "crunch/team/scratch.hpp"

namespace crunch::detail::arrays {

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

/// The kinds of code that the interpreter has. The first three work on the accumulator.
enum Form { unary_form, binary_form, reversed_form, slot_form, form_count };

/// The codes of the operations on elements of up to so many bytes, form by form.
struct InstructionSet {
  std::array<int, 2 * operations.count> codes{};
  std::array<int, form_count + 1> starts{};

  constexpr explicit InstructionSet(int bytes) {
    for (int form = 0, count = 0; form < form_count; starts[++form] = count) {
      for (int code = 0; code < operations.count; ++code) {
        const Operation& operation = operations.entries[code];
        const bool has_form = form == reversed_form
                                  ? is_reversible(operation)
                                  : form == (is_quick(operation) ? operation.arity() - 1 : slot_form);
        if (has_form && operation.widest_bytes() <= bytes) codes[count++] = code;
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
///
/// A team's scratch begins with one slot for the constants, of which a warp's lane `k` would own the one with
/// the number `k`. So a constant is read like any other value. The slots of each warp follow.
template <int Bytes>
class Interpreter {
 public:
  /// The elements of a packet.
  static constexpr int size = 16 / Bytes;
  static constexpr int slot_bytes = warp_lanes * sizeof(LaneValues);
  static_assert(Program::max_constants <= warp_lanes);

  explicit Interpreter(const Map& map)
      : count_(map.count),
        slots_(map.program->slots),
        length_(static_cast<int>(map.program->instructions.size())),
        constant_count_(static_cast<int>(map.program->constants.size())) {
    const Program& program = *map.program;
    std::ranges::transform(program.instructions, steps_, decoded);
    std::ranges::copy(program.constants, constants_);
    // Streams are begun first, so that they run while a lane waits for its other loads.
    for (const bool wants_streams : {true, false}) {
      for (std::size_t k = 0; k < program.operand_slots.size(); ++k) {
        const Operand operand{PacketArray<size>(map.arrays[k]), offset_of(program.operand_slots[k])};
        if (operand.slot != nowhere && operand.array.is_streamed() == wants_streams)
          operands_[operand_count_++] = operand;
      }
    }
  }

  /// After those of the constants.
  [[nodiscard]] int scratch_bytes(int lanes) const { return slots_ * lanes * int{sizeof(LaneValues)}; }

  /// The elements of the arrays.
  [[nodiscard]] CRUNCH_INLINE int count() const { return count_; }

  /// Whether the arrays end within a packet that begins before `end`.
  [[nodiscard]] CRUNCH_INLINE bool is_ragged(int end) const {
    return (count_ & (size - 1)) != 0 && end > (count_ & -size);
  }

  /// All lanes must call it, before the first `run`.
  CRUNCH_INLINE void prepare(const Lanes& lanes, Scratch scratch) const {
    if (constant_count_ == 0) return;
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      if (lane.rank >= constant_count_) return;
      const Words constant = constants_[lane.rank];
      LaneSlot{scratch[Slot<Words>{}] + lane.rank}.write({{constant, constant, constant, constant}});
    });
  }

  /// For a team whose wanted elements lie before `end`.
  CRUNCH_INLINE LaneValues run(const Firsts& firsts, int end, unsigned lane, Scratch scratch) const {
    const Slots slots{
        scratch[Slot<std::byte>{slot_bytes}],
        static_cast<int>(lane / warp_lanes * slots_ * slot_bytes + lane % warp_lanes * sizeof(Words))};
    CRUNCH_ROLLED
    for (int k = 0; k < operand_count_; ++k)
      operands_[k].array.load(firsts, count_, is_ragged(end), slots.own(operands_[k].slot));
    await_copies();

    LaneValues accumulator{};
    CRUNCH_ROLLED
    for (int n = 0; n < length_; ++n) {
      const Step step = steps_[n];
      if (step.number >= start<slot_form>) {
        run_in_slots(step, slots, steps_[n].condition);
        accumulator = slots.own(step.kept).read();
      } else {
        run_in_registers(step, slots, accumulator);
        if (step.kept != nowhere) slots.own(step.kept).write(accumulator);
      }
    }
    return accumulator;
  }

 private:
  /// In place of an offset, for a value that stays in the accumulator.
  static constexpr int nowhere = -1;

  /// An Instruction, with offsets in bytes from the first slot. Those of constants are negative.
  struct Step {
    /// In the InstructionSet.
    int number;
    int a;
    int b;
    int kept;
    int condition;
  };

  struct Operand {
    PacketArray<size> array;
    int slot = 0;
  };

  /// As one lane sees them.
  struct Slots {
    std::byte* first;
    int lane_offset;

    [[nodiscard]] CRUNCH_INLINE LaneSlot own(int offset) const {
      return {reinterpret_cast<Words*>(first + (lane_offset + offset))};
    }
    [[nodiscard]] CRUNCH_INLINE LaneSlot any(int offset) const {
      return {reinterpret_cast<Words*>(first + (offset + (offset >= 0 ? lane_offset : 0)))};
    }
  };

  template <int Number>
  static constexpr int start = instruction_set<Bytes>.starts[Number];
  template <int Number>
  static constexpr int code_of = instruction_set<Bytes>.codes[Number];

  static int offset_of(int source) {
    if (source == Source::none || source == Source::accumulator) return nowhere;
    return source >= 0 ? source * slot_bytes : Source::constant(source) * int{sizeof(Words)} - slot_bytes;
  }

  static Step decoded(Instruction instruction) {
    const auto& codes = instruction_set<Bytes>.codes;
    const bool is_reversed = instruction.b == Source::accumulator;
    if (is_reversed) std::swap(instruction.a, instruction.b);
    const auto found =
        std::find(codes.begin() + (is_reversed ? start<reversed_form> : 0), codes.end(), instruction.code);
    return {static_cast<int>(found - codes.begin()), offset_of(instruction.a), offset_of(instruction.b),
            offset_of(instruction.kept), offset_of(instruction.condition)};
  }

  CRUNCH_INLINE static void run_in_registers(const Step& step, Slots slots, LaneValues& a) {
    if (step.a != nowhere) a = slots.any(step.a).read();
    const auto run = [&](auto number, const LaneValues& b) CRUNCH_INLINED {
      constexpr int code = code_of<decltype(number)::value>;
      constexpr bool is_reversed = decltype(number)::value >= start<reversed_form>;
      CRUNCH_UNROLL
      for (int p = 0; p < lane_packets; ++p) {
        a.packets[p] = is_reversed ? applied<code>(b.packets[p], a.packets[p], {})
                                   : applied<code>(a.packets[p], b.packets[p], {});
      }
    };
    if (step.number < start<binary_form>) {
      with_constant<0, start<binary_form>>(step.number, [&](auto number) CRUNCH_INLINED { run(number, a); });
    } else {
      const LaneValues b = slots.any(step.b).read();
      with_constant<start<binary_form>, start<slot_form>>(
          step.number, [&](auto number) CRUNCH_INLINED { run(number, b); });
    }
  }

  CRUNCH_INLINE static void run_in_slots(const Step& step, Slots slots, int condition) {
    const LaneSlot a = slots.any(step.a);
    const LaneSlot result = slots.own(step.kept);
    with_constant<start<slot_form>, start<form_count>>(step.number, [&](auto number) CRUNCH_INLINED {
      constexpr int code = code_of<decltype(number)::value>;
      constexpr int arity = Operator<code>::arity;
      CRUNCH_ROLLED
      for (int p = 0; p < lane_packets; ++p) {
        result[p] = applied<code>(a[p], arity > 1 ? Words{slots.any(step.b)[p]} : Words{},
                                  arity > 2 ? Words{slots.own(condition)[p]} : Words{});
      }
    });
  }

  /// The words that a narrower result doesn't fill keep those of `a`.
  template <int Code>
  CRUNCH_INLINE static Words applied(Words a, Words b, Words condition) {
    using In = typename Operator<Code>::In;
    typename Operator<Code>::Out results[size];
    CRUNCH_UNROLL
    for (int i = 0; i < size; ++i) {
      if constexpr (is_called<Code>) {
        results[i] = called<Code>(element_of<In>(a, i), element_of<In>(b, i));
      } else {
        results[i] =
            Operator<Code>::of(element_of<In>(a, i), element_of<In>(b, i), element_of<u8>(condition, i) != 0);
      }
    }
    CRUNCH_UNROLL
    for (int i = 0; i < size; ++i) set_element(a, i, results[i]);
    return a;
  }

  int count_;
  int slots_;
  int length_;
  int constant_count_;
  int operand_count_ = 0;
  Operand operands_[Chain::max_operands]{};
  Words constants_[Program::max_constants]{};
  Step steps_[Program::max_instructions]{};
};

}  // namespace crunch::detail::arrays
