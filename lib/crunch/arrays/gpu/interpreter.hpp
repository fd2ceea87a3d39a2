#pragma once

// Runs a program on a GPU. A lane applies each instruction to all its elements, up to 16, so that finding the
// instruction costs each of them little. The latest result stays in registers. Operands, and results that are
// needed later, lie in slots of scratch, since registers can't be chosen at run time. A lane reads only the
// constants and what it has written itself, so the instructions need no barriers.

#include "crunch/arrays/gpu/packet_operator.hpp"
#include "crunch/team/lanes.hpp"
#include "crunch/team/scratch.hpp"

namespace crunch::detail::arrays {

/// The kinds of code that the interpreter has. The first three work on the accumulator.
enum Form { unary_form, binary_form, reversed_form, slot_form, form_count };

/// The codes of the operations on elements and parts of up to so many bytes, form by form.
struct InstructionSet {
  std::array<int, 2 * operations.count> codes{};
  std::array<int, form_count + 1> starts{};

  constexpr InstructionSet(int bytes, int part_bytes) {
    for (int form = 0, count = 0; form < form_count; starts[++form] = count) {
      for (int code = 0; code < operations.count; ++code) {
        const Operation& operation = operations.entries[code];
        const bool has_form = form == reversed_form
                                  ? is_reversible(operation)
                                  : form == (is_quick(operation) ? operation.arity() - 1 : slot_form);
        if (has_form && operation.widest_bytes() <= bytes && operation.widest_part_bytes() <= part_bytes)
          codes[count++] = code;
      }
    }
  }
};

template <int Bytes, int PartBytes>
inline constexpr InstructionSet instruction_set{Bytes, PartBytes};

/// For programs whose widest elements have so many `Bytes`, and whose widest parts so many `PartBytes`.
///
/// A team's scratch begins with one slot for the constants, of which a warp's lane `k` would own the one with
/// the number `k`. So a constant is read like any other value. The slots of each warp follow.
template <int Bytes, int PartBytes>
class Interpreter {
 public:
  /// The elements of a packet.
  static constexpr int size = 16 / Bytes;
  static constexpr int slot_bytes = warp_lanes * sizeof(LaneValues);
  static constexpr bool loads_late = PartBytes <= Program::late_part_bytes;
  static_assert(Program::max_constants <= warp_lanes);

  explicit Interpreter(const Map& map)
      : count_(map.count),
        slots_(map.program->slots),
        length_(static_cast<int>(map.program->instructions.size())),
        constant_count_(static_cast<int>(map.program->constants.size())) {
    const Program& program = *map.program;
    std::ranges::transform(program.instructions, steps_, decoded);
    std::ranges::copy(program.constants, constants_);
    for (std::size_t k = 0; k < program.loads.size(); ++k) {
      const auto [slot, before] = program.loads[k];
      if (before > 0 && !loads_late) throw std::logic_error("this kernel loads all its operands first");
      if (slot != Source::none)
        operands_[operand_count_++] = {PacketArray<size>(map.arrays[k]), offset_of(slot), before};
    }
    // Streams are begun first, so that they run while a lane waits for its other loads.
    std::stable_sort(operands_, operands_ + operand_count_, [](const Operand& a, const Operand& b) {
      return std::pair(a.before, !a.array.is_streamed()) < std::pair(b.before, !b.array.is_streamed());
    });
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
    const auto load = [&](int k) CRUNCH_INLINED {
      operands_[k].array.load(firsts, count_, is_ragged(end), slots.own(operands_[k].slot));
    };
    if constexpr (!loads_late) {
      CRUNCH_ROLLED
      for (int k = 0; k < operand_count_; ++k) load(k);
    }
    LaneValues accumulator{};
    CRUNCH_ROLLED
    for (int k = 0, n = 0;; ++k) {
      const bool is_last = !loads_late || k == operand_count_;
      const int until = is_last ? length_ : operands_[k].before;
      if (n < until) await_copies();
      CRUNCH_ROLLED
      for (; n < until; ++n) {
        const Step step = steps_[n];
        if (step.number >= start<slot_form>) {
          run_in_slots(step, slots, steps_[n].condition);
          accumulator = slots.own(step.kept).read();
        } else {
          run_in_registers(step, slots, accumulator);
          if (step.kept != nowhere) slots.own(step.kept).write(accumulator);
        }
      }
      if (is_last) return accumulator;
      load(k);
    }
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
    int before = 0;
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
  static constexpr int start = instruction_set<Bytes, PartBytes>.starts[Number];
  template <int Number>
  static constexpr int code_of = instruction_set<Bytes, PartBytes>.codes[Number];

  static int offset_of(int source) {
    if (source == Source::none || source == Source::accumulator) return nowhere;
    return source >= 0 ? source * slot_bytes : Source::constant(source) * int{sizeof(Words)} - slot_bytes;
  }

  static Step decoded(Instruction instruction) {
    const auto& codes = instruction_set<Bytes, PartBytes>.codes;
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
      constexpr bool is_reversed = decltype(number)::value >= start<reversed_form>;
      PacketOperator<code_of<decltype(number)::value>, size>::of_lane(is_reversed ? b : a,
                                                                      is_reversed ? a : b, a);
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
        result[p] = PacketOperator<code, size>::of(a[p], arity > 1 ? Words{slots.any(step.b)[p]} : Words{},
                                                   arity > 2 ? Words{slots.own(condition)[p]} : Words{});
      }
    });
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
