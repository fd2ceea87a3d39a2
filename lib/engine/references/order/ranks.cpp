#include "engine/references/order/ranks.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/layout/types.hpp"
#include "base/sys/scramble.hpp"

namespace crunch::reference {
namespace {

constexpr std::uint64_t key_of_nan = ~std::uint64_t{0};

/// How many numbers of the type are less than `value`. Both zeros are among them, but each gets the count of
/// +0.
std::uint64_t numbers_below(Type type, c128 value) {
  if (!type.is_floating()) return static_cast<std::uint64_t>(graph::integer_in(value) - least_of(type));
  if (std::isnan(value.re)) return key_of_nan;
  const auto steps_to = [&](double size) -> std::uint64_t {
    return type.is_double ? std::bit_cast<std::uint64_t>(size)
                          : std::bit_cast<std::uint32_t>(static_cast<float>(size));
  };
  const std::uint64_t negatives = steps_to(std::numeric_limits<double>::infinity()) + 1;
  return value.re < 0 ? negatives - 1 - steps_to(-value.re) : negatives + steps_to(std::abs(value.re));
}

/// What a selection says of one rank, and the counts that tell whether that is true.
struct RankClaim {
  /// The rank is counted from the keys that are not below `base`.
  std::uint64_t base = 0;
  Index rank = 0;
  /// The key at that rank lies from `low` to `high`, and has this rank among those.
  std::uint64_t low = 0;
  std::uint64_t high = 0;
  std::optional<Index> rank_within{};

  Index below_base = 0;
  Index below_low = 0;
  Index up_to_high = 0;

  void count(std::uint64_t key) {
    below_base += key < base ? 1 : 0;
    below_low += key < low ? 1 : 0;
    up_to_high += key <= high ? 1 : 0;
  }

  [[nodiscard]] bool holds_for(Index wanted) const {
    return below_low <= wanted && wanted < up_to_high && (!rank_within || below_low + *rank_within == wanted);
  }
};

/// Claim 2 q is about the rank of query q, and the next one about the rank after it.
RankClaim claim_of(const Selected& selected, std::size_t number, Index terms) {
  const auto integer = [](c128 value) { return static_cast<Index>(graph::integer_in(value)); };
  RankClaim claim;
  if (selected.before.empty()) {
    claim.rank =
        std::clamp<Index>(integer(selected.ranks[number / 2]), 0, terms - 1) + static_cast<Index>(number % 2);
  } else {
    claim.base = integer(selected.before[2 * number]);
    claim.rank = integer(selected.before[2 * number + 1]);
  }
  if (selected.unknown_bits == 0) {
    claim.low = claim.high = numbers_below(selected.type, selected.found[number]);
  } else if (integer(selected.found[2 * number + 1]) == terms) {
    claim.low = claim.high = key_of_nan;
  } else {
    claim.low = integer(selected.found[2 * number]);
    claim.high = claim.low + (std::uint64_t{1} << selected.unknown_bits) - 1;
    claim.rank_within = integer(selected.found[2 * number + 1]);
  }
  return claim;
}

}  // namespace

void for_each_part(const ItemArray& row, const std::function<void(Index, const Values&)>& visit) {
  constexpr Index most = 1 << 16;
  const auto axis = std::ranges::max_element(row.shape) - row.shape.begin();
  Region part = whole(row.shape);
  for (Index& first = part.start[axis]; first < row.shape[axis]; first += most) {
    part.count[axis] = std::min(most, row.shape[axis] - first);
    visit(first, row.values(part));
  }
}

Deviation exact_check(Index values, Index wrong) {
  return {.scale = static_cast<long double>(std::max<Index>(values, 1)),
          .squared_error = static_cast<long double>(wrong),
          .values = values};
}

Deviation check_sort(Type type, const ItemArray& x, const ItemArray& sorted) {
  // It ends as zero if both have the same values, in whatever order.
  std::uint64_t digest = 0;
  for_each_part(x, [&](Index /*first*/, const Values& values) {
    for (const c128 value : values) digest += sys::scramble(numbers_below(type, value));
  });
  std::uint64_t last = 0;
  Index falls = 0;
  for_each_part(sorted, [&](Index /*first*/, const Values& values) {
    for (const c128 value : values) {
      const std::uint64_t key = numbers_below(type, value);
      digest -= sys::scramble(key);
      falls += key < std::exchange(last, key) ? 1 : 0;
    }
  });
  return exact_check(element_count(x.shape), falls + (digest != 0 ? 1 : 0));
}

Deviation check_argsort(Type type, const ItemArray& x, const ItemArray& places) {
  std::vector<std::uint64_t> keys;
  for_each_part(x, [&](Index /*first*/, const Values& values) {
    for (const c128 value : values) keys.push_back(numbers_below(type, value));
  });
  // Pairs that rise strictly are all different, so each place occurs once.
  std::pair<std::uint64_t, Index> last{0, -1};
  Index wrong = 0;
  for_each_part(places, [&](Index /*first*/, const Values& values) {
    for (const c128 value : values) {
      const auto place = static_cast<Index>(graph::integer_in(value));
      const bool is_within = place >= 0 && place < std::ssize(keys);
      const std::pair own{is_within ? keys[place] : 0, place};
      wrong += own <= std::exchange(last, own) || !is_within ? 1 : 0;
    }
  });
  return exact_check(std::ssize(keys), wrong);
}

Deviation check_selection(const ItemArray& x, const Selected& selected) {
  const Index terms = element_count(x.shape);
  std::vector<RankClaim> claims(selected.found.size() / (selected.unknown_bits == 0 ? 1 : 2));
  for (std::size_t i = 0; i < claims.size(); ++i) claims[i] = claim_of(selected, i, terms);
  bool is_spoilt = false;
  for_each_part(x, [&](Index /*first*/, const Values& values) {
    for (const c128 value : values) {
      is_spoilt |= selected.spreads_nan && std::isnan(value.re);
      const std::uint64_t key = numbers_below(selected.type, value);
      for (RankClaim& claim : claims) claim.count(key);
    }
  });
  const auto is_wrong = [&](const RankClaim& claim) {
    return !claim.holds_for(is_spoilt ? terms - 1 : std::min(claim.below_base + claim.rank, terms - 1));
  };
  return exact_check(std::ssize(claims), std::ranges::count_if(claims, is_wrong));
}

}  // namespace crunch::reference
