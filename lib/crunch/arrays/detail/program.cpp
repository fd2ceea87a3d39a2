#include "crunch/arrays/detail/program.hpp"

#include "crunch/arrays/detail/expansion.hpp"
#include "crunch/arrays/detail/operations.hpp"

namespace crunch::detail::arrays {
namespace {

struct Uses {
  /// The last definition that reads it, or -1 if the result doesn't depend on it.
  int last = -1;
  /// Whether something reads it that can't take it from an accumulator.
  bool needs_slot = false;
};

/// As its argument `k`.
bool takes_accumulator(const Definition& definition, int k) {
  const Operation& operation = operations.entries[definition.code];
  return k == 0 ? is_quick(operation)
                : is_reversible(operation) && definition.arguments[0] != definition.arguments[1];
}

std::vector<Uses> uses_of(const std::vector<Definition>& definitions) {
  std::vector<Uses> uses(definitions.size());
  uses.back().last = static_cast<int>(definitions.size());
  for (int number = uses.back().last - 1; number >= 0; --number) {
    if (uses[number].last < 0) continue;
    for (int k = 0; k < 3; ++k) {
      const int argument = definitions[number].arguments[k];
      if (argument < 0) continue;
      uses[argument].last = std::max(uses[argument].last, number);
      uses[argument].needs_slot |= !takes_accumulator(definitions[number], k);
    }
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

Program lower(const Chain& chain, bool has_accumulator, unsigned late) {
  const std::vector<Definition> definitions = expand(chain);
  const std::vector<Uses> uses = uses_of(definitions);
  const auto count = static_cast<int>(definitions.size());
  Program program;
  program.loads.resize(chain.count(Chain::Kind::operand));
  program.result_bytes = static_cast<int>(chain.result_type().bytes());

  std::vector<int> sources(count, Source::none);
  std::vector<int> busy;
  std::vector<int> order;
  const auto load = [&](int operand, int now) {
    sources[operand] = take_slot(busy, now, has_accumulator ? uses[operand].last : count);
    program.loads[definitions[operand].bits[0]] = {sources[operand],
                                                   static_cast<int>(program.instructions.size())};
  };
  for (int number = 0; number < count; ++number) {
    const auto& [code, arguments, bits] = definitions[number];
    if (uses[number].last < 0) continue;
    if (code == Definition::operand) {
      if ((late >> bits[0]) % 2 == 0) load(number, 0);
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
    for (const int k : definition.arguments) {
      if (k >= 0 && definitions[k].code == Definition::operand && sources[k] == Source::none) load(k, number);
    }
    const Operation& operation = operations.entries[definition.code];
    const bool is_in_registers = has_accumulator && is_quick(operation);
    const auto source = [&](int k) {
      const int argument = definition.arguments[k];
      const bool is_at_hand =
          has_accumulator && i > 0 && argument == order[i - 1] && takes_accumulator(definition, k);
      return static_cast<i8>(is_at_hand     ? Source::accumulator
                             : argument < 0 ? Source::none
                                            : sources[argument]);
    };
    if (!is_in_registers || uses[number].last > order[i + 1] || uses[number].needs_slot) {
      sources[number] = take_slot(busy, has_accumulator ? number + 1 : number, uses[number].last);
    }
    program.instructions.push_back({static_cast<i16>(definition.code), source(0), source(1), source(2),
                                    static_cast<i8>(sources[number])});
    program.widest_bytes = std::max(program.widest_bytes, operation.widest_bytes());
    program.widest_part_bytes = std::max(program.widest_part_bytes, operation.widest_part_bytes());
  }
  program.slots = static_cast<int>(busy.size());
  return program;
}

}  // namespace crunch::detail::arrays
