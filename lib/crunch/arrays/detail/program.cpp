#include "crunch/arrays/detail/program.hpp"

#include "crunch/arrays/detail/expansion.hpp"
#include "crunch/arrays/detail/operations.hpp"

namespace crunch::detail::arrays {
namespace {

struct Uses {
  /// The last definition that reads it, or -1 if the result doesn't depend on it.
  int last = -1;
  bool is_condition = false;
};

std::vector<Uses> uses_of(const std::vector<Definition>& definitions) {
  std::vector<Uses> uses(definitions.size());
  uses.back().last = static_cast<int>(definitions.size());
  for (int number = uses.back().last - 1; number >= 0; --number) {
    if (uses[number].last < 0) continue;
    const std::array<int, 3>& arguments = definitions[number].arguments;
    for (const int argument : arguments) {
      if (argument >= 0) uses[argument].last = std::max(uses[argument].last, number);
    }
    if (arguments[2] >= 0) uses[arguments[2]].is_condition = true;
  }
  return uses;
}

/// Takes the first slot that is free at the time `now`. `busy` says until when each one is in use.
int take_slot(std::vector<int>& busy, int now, int until) {
  const auto slot =
      static_cast<int>(std::ranges::find_if(busy, [&](int end) { return end < now; }) - busy.begin());
  if (slot == std::ssize(busy)) busy.emplace_back();
  busy[slot] = until;
  return slot;
}

}  // namespace

Program lower(const Chain& chain, bool has_accumulator) {
  const std::vector<Definition> definitions = expand(chain);
  const std::vector<Uses> uses = uses_of(definitions);
  const auto count = static_cast<int>(definitions.size());
  Program program;
  program.operand_slots.resize(chain.count(Chain::Kind::operand), Source::none);
  program.result_bytes = static_cast<int>(chain.result_type().bytes());

  // Operands are loaded before the first instruction.
  std::vector<int> sources(count, Source::none);
  std::vector<int> busy;
  std::vector<int> order;
  for (int number = 0; number < count; ++number) {
    const auto& [code, arguments, bits] = definitions[number];
    if (uses[number].last < 0) continue;
    if (code == Definition::operand) {
      sources[number] = take_slot(busy, 0, has_accumulator ? uses[number].last : count);
      program.operand_slots[bits[0]] = sources[number];
    } else if (code == Definition::constant) {
      sources[number] = Source::constant(static_cast<int>(program.constants.size()));
      program.constants.push_back({{bits[0], bits[1], bits[2], bits[3]}});
    } else {
      order.push_back(number);
    }
  }

  order.push_back(count);
  for (std::size_t i = 0; order[i] < count; ++i) {
    const int number = order[i];
    const Definition& definition = definitions[number];
    const auto source = [&](int k) {
      const int argument = definition.arguments[k];
      const bool is_at_hand = has_accumulator && k < 2 && i > 0 && argument == order[i - 1];
      return static_cast<i8>(is_at_hand     ? Source::accumulator
                             : argument < 0 ? Source::none
                                            : sources[argument]);
    };
    if (!has_accumulator || uses[number].last > order[i + 1] || uses[number].is_condition) {
      sources[number] = take_slot(busy, has_accumulator ? number + 1 : number, uses[number].last);
    }
    program.instructions.push_back({static_cast<i16>(definition.code), source(0), source(1), source(2),
                                    static_cast<i8>(sources[number])});
    program.widest_bytes = std::max(program.widest_bytes, operations.entries[definition.code].widest_bytes());
  }
  program.slots = static_cast<int>(busy.size());
  return program;
}

}  // namespace crunch::detail::arrays
