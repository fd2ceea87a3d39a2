#pragma once

#include "crunch/arrays/chain.hpp"
#include "crunch/arrays/detail/elements.hpp"

namespace crunch::detail::arrays {

/// Where an instruction finds an argument: in a slot, which is a number from 0, or in one of these.
struct Source {
  static constexpr int none = -1;
  /// The result of the instruction before.
  static constexpr int accumulator = -2;

  /// Turns the number of a constant into its source, and back.
  CRUNCH_INLINE static constexpr int constant(int number) { return -3 - number; }
};

struct Instruction {
  /// Of one of the `operations`.
  i16 code = 0;
  i8 a = Source::none;
  i8 b = Source::none;
  /// The slot of the condition of `where`.
  i8 condition = Source::none;
  /// The slot that keeps its result, if a later instruction needs it there.
  i8 kept = Source::none;
};

struct Load {
  /// `Source::none` if nothing reads the operand.
  int slot = Source::none;
  /// The number of an instruction.
  int before = 0;
};

/// A chain in the operations that the kernels have. The last instruction gives the result.
struct Program {
  static constexpr int max_instructions = 96;
  static constexpr int max_constants = 32;
  /// With an accumulator. It is what a GPU's portable scratch holds for one warp.
  static constexpr int max_slots = 16;
  /// With wider parts, a GPU has no registers to spare for loads between the instructions.
  static constexpr int late_part_bytes = 4;

  std::vector<Instruction> instructions;
  /// Each is repeated until it fills its words.
  std::vector<Words> constants;
  /// One for each operand.
  std::vector<Load> loads;
  int slots = 0;
  int widest_bytes = 1;
  int widest_part_bytes = 1;
  int result_bytes = 0;

  /// Whether a GPU's kernel holds it, with so many instructions and constants more.
  [[nodiscard]] bool has_room_for(int more) const {
    return std::ssize(instructions) + more <= max_instructions &&
           std::ssize(constants) + more <= max_constants && slots <= max_slots;
  }
};

/// A GPU holds the latest result in an accumulator of registers, and so needs fewer slots. For a CPU, no
/// instruction writes a slot that it reads, or that of an operand.
///
/// The operands whose bits are set in `late` are loaded just before their first use, and the others at the
/// start.
[[nodiscard]] Program lower(const Chain& chain, bool has_accumulator, unsigned late = 0);

}  // namespace crunch::detail::arrays
