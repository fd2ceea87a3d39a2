// Each stage has one digit of a value's place in scratch. Which lanes meet in a bank depends on the strides
// of those digits, modulo the number of banks. So each residue is tried in turn, and the conflicts are
// counted.

#include <limits>

#include "crunch/fft/compiled/schedule.hpp"

namespace crunch::detail::compiled {
namespace {

/// The values that scratch serves at once.
int banks_of(const Schedule& schedule) { return 128 / schedule.point_bytes; }

/// The mean number of lanes in the fullest bank, over a sample of the accesses of a stage.
double conflicts(const Schedule& schedule, int number) {
  constexpr int most_samples = 24;
  const int banks = banks_of(schedule);
  const int items = schedule.butterflies(schedule.stages[number]);
  const int accesses = ceil_div(items, banks);
  const int samples = std::min(most_samples, accesses);
  int sum = 0;
  for (int sample = 0; sample < samples; ++sample) {
    const int first = sample * accesses / samples * banks;
    std::array<int, 16> lanes_in_bank{};
    for (int index = first; index < std::min(first + banks, items); ++index) {
      ++lanes_in_bank[schedule.item(number, index).place % banks];
    }
    sum += std::ranges::max(lanes_in_bank);
  }
  return static_cast<double>(sum) / samples;
}

/// Pads the extent of each stage's digit to its residue, if it has one. Returns the cost of that layout.
double pad_to(Schedule& schedule, const Machine& machine, const std::vector<int>& residues) {
  const int banks = banks_of(schedule);
  const auto count = static_cast<int>(schedule.stages.size());
  int stride = 1;
  for (int number = count - 1; number >= 0; --number) {
    schedule.stages[number].stride = stride;
    stride *= schedule.stages[number].radix;
    if (residues[number] >= 0) stride += (residues[number] + banks - stride % banks) % banks;
  }
  schedule.line_pitch = stride;
  const Index spare_bytes = spare_scratch_bytes(schedule, machine);
  if (spare_bytes < 0) return std::numeric_limits<double>::infinity();
  double cost = 3.0 * stride / schedule.length + (spare_bytes < cache_step_bytes ? 0.7 : 0);
  for (int number = 0; number < count; ++number) {
    const bool reads_and_writes = schedule.copies > 1 || (number > 0 && number + 1 < count);
    cost += (reads_and_writes ? 2 : 1) * conflicts(schedule, number);
  }
  return cost;
}

}  // namespace

void lay_out_scratch(Schedule& schedule, const Machine& machine) {
  std::vector<int> best(schedule.stages.size(), -1);
  double least = pad_to(schedule, machine, best);
  for (std::vector<int> before; before != best;) {
    before = best;
    for (std::size_t number = 0; number < best.size(); ++number) {
      std::vector<int> residues = best;
      for (int& residue = residues[number] = -1; residue < banks_of(schedule); ++residue) {
        if (schedule.stages[number].radix == 1) break;
        if (const double cost = pad_to(schedule, machine, residues); cost < least) {
          least = cost;
          best = residues;
        }
      }
    }
  }
  pad_to(schedule, machine, best);
}

}  // namespace crunch::detail::compiled
