// Two neighbouring ranks share their counts for as long as their keys begin alike. Once they part, the keys
// that begin as the upper does are counted in a second set of bins. Round 0 has no use for those, and counts
// its NaNs in the first of them.

#include "crunch/selection/digit_search.hpp"

#include "crunch/core/operand_check.hpp"
#include "crunch/selection/detail/counting.hpp"
#include "crunch/selection/detail/keys.hpp"
#include "crunch/team/detail/elementwise.hpp"
#include "crunch/team/detail/profiling.hpp"

namespace crunch {
namespace {

/// Which bits of the keys a round counts by, as a binning for `count_by_bins`.
template <class Key>
struct Digit {
  detail::KeyOrder<Key> order;
  int shift;
  std::uint32_t values;
  /// A mask of the bits above the digit, which earlier rounds have found.
  Key known;
  /// Null in round 0.
  const DigitSearch::Progress* before;

  struct BinOf {
    Digit digit;
    Key lower;
    Key upper;

    CRUNCH_INLINE std::uint32_t operator()(Key bits) const {
      const Key key = digit.order.key(bits);
      const auto own = static_cast<std::uint32_t>((key & ~digit.known) >> digit.shift);
      if (digit.known == 0) return digit.order.is_nan(key) ? digit.values : own;
      return (key & digit.known) == lower ? own : (key & digit.known) == upper ? digit.values + own : ~0U;
    }
  };

  [[nodiscard]] CRUNCH_INLINE BinOf of_item(Index item) const {
    if (before == nullptr) return {*this, 0, 0};
    return {*this, static_cast<Key>(before[item][0].digits), static_cast<Key>(before[item][1].digits)};
  }
};

/// The offsets are the number of a query among all, and the place of its rank.
template <class Key>
struct ChooseDigits {
  static constexpr int registers = 64;

  Digit<Key> digit;
  SelectOptions options;
  const Index* counts;
  const Index* ranks;
  void* out;

  [[nodiscard]] CRUNCH_INLINE DigitSearch::Lead advanced(DigitSearch::Lead lead, const Index* own) const {
    Index total = 0;
    Index below = 0;
    std::uint64_t passed = 0;
    CRUNCH_UNROLL_BY(16)
    for (std::uint32_t value = 0; value < digit.values; ++value) {
      total += read_only(own + value);
      passed += total <= lead.rank ? 1 : 0;
      below = total <= lead.rank ? total : below;
    }
    // A rank beyond all counts is a NaN's, and the last key is one of those.
    return {lead.digits | (std::min<std::uint64_t>(passed, digit.values - 1) << digit.shift & ~digit.known),
            passed == digit.values ? options.terms : lead.rank - below};
  }

  CRUNCH_INLINE void operator()(const Offsets<2>& at) const {
    const Index* const own = counts + at[0] * 2 * digit.values;
    DigitSearch::Progress progress{};
    if (digit.before != nullptr) {
      progress = digit.before[at[0]];
    } else {
      const Index last = options.terms - 1;
      progress[0].rank =
          options.spreads_nan && own[digit.values] > 0 ? last : std::clamp<Index>(ranks[at[1]], 0, last);
      progress[1].rank = std::min(progress[0].rank + 1, last);
    }
    const bool have_parted = progress[0].digits != progress[1].digits;
    progress = {advanced(progress[0], own), advanced(progress[1], own + (have_parted ? digit.values : 0))};
    if (digit.shift > 0) {
      static_cast<DigitSearch::Progress*>(out)[at[0]] = progress;
      return;
    }
    CRUNCH_UNROLL
    for (int side = 0; side < 2; ++side)
      static_cast<Key*>(out)[2 * at[0] + side] =
          digit.order.found_bits(static_cast<Key>(progress[side].digits));
  }
};

}  // namespace

DigitSearch::DigitSearch(const SelectOptions& options, int digit_bits, const Machine& machine)
    : options_(options), digit_bits_(digit_bits), machine_(machine), counts_(Index{2} << digit_bits, block) {}

template <class Key>
void DigitSearch::run(const ExecutionSpace& space, const Step& step, void* out) const {
  const int unknown = detail::key_bits<Key> - step.round * digit_bits_;
  const Digit<Key> digit{detail::KeyOrder<Key>(options_.type), std::max(unknown - digit_bits_, 0),
                         1U << digit_bits_, step.round == 0 ? 0 : detail::last_key<Key> << unknown,
                         step.round == 0 ? nullptr : step.before};
  const Shape& queries = step.ranks.shape;
  Index* const counts = counts_.begin_step(space, element_count(queries), step.first);
  const detail::CountedRows<Key> rows{static_cast<const Key*>(step.x),
                                      element_count(queries) / options_.queries,
                                      step.terms,
                                      options_.queries,
                                      counts_.width(),
                                      counts};
  detail::count_by_bins("crunch::select::count", space, rows, digit, machine_);
  counts_.end_step(step.first + step.terms);
  if (step.first + step.terms < options_.terms) return;
  launch_elementwise("crunch::select::choose", space,
                     BatchAxes<2>(queries, {dense_strides(queries), step.ranks.strides}),
                     ChooseDigits<Key>{digit, options_, counts, step.ranks.data, out});
}

void DigitSearch::operator()(const ExecutionSpace& space, const Step& step, void* out) const {
  const ProfilingRegion region("crunch::DigitSearch");
  require_step("crunch::DigitSearch", "terms", step.first, step.terms, block, options_.terms);
  detail::with_key(options_.type, [&]<class Key>(Key /*zero*/) { run<Key>(space, step, out); });
}

std::string DigitSearch::describe() const {
  return "a round of radix selection, by " + std::to_string(digit_bits_) + " bits";
}

}  // namespace crunch
