#include <doctest/doctest.h>

#include <numeric>

#include "crunch/team/crews.hpp"
#include "crunch/team/detail/instructions/warp.hpp"
#include "crunch/team/detail/reduction.hpp"
#include "team/samples.hpp"

namespace crunch::test {
namespace {

/// Each lane trades its value with its mirror image in the warp, and the lanes vote on their signs.
struct MirrorAndVote {
  static constexpr int max_lanes = 96;
  static constexpr int registers = 64;

  c128* values;
  std::uint32_t* ballots;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    Private<c128, max_lanes> own;
    lanes.each([&](const Worker& lane) { own[lane] = values[lane.rank]; });
    const auto mirror = [](const Worker& lane) {
      const int place = lane.rank % warp_lanes;
      return std::min(int{warp_lanes}, lane.count - (lane.rank - place)) - 1 - place;
    };
    shuffle(
        lanes, [&](const Worker& lane) { return own[lane]; }, mirror,
        [&](const Worker& lane, const c128& value) { own[lane] = value; });
    vote(
        lanes, [&](const Worker& lane) { return own[lane].re > 0; },
        [&](const Worker& lane, std::uint32_t ballot) { ballots[lane.rank] = ballot; });
    lanes.each([&](const Worker& lane) { values[lane.rank] = own[lane]; });
  }
};

/// Each crew reduces its own terms, and every lane reports the total.
template <class Order, class Combine>
struct ReduceInCrews {
  static constexpr int max_lanes = 256;
  static constexpr int registers = 64;
  static constexpr int pitch = 64;

  Crews crews;
  Order order;
  const float* terms;
  float* totals;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const CrewLanes team(lanes, crews, crews.count);
    const auto reduction = [&](int crew) {
      return Reduction<float, Order, Combine>(scratch[Slot<float>{}] + crew * pitch, order);
    };
    team.phase([&](int crew, const Worker& lane) {
      if (std::is_same_v<Order, InPackets> && lane.rank == 0) reduction(crew).pad();
      for_each_index(lane, order.terms, [&](int i) { reduction(crew).give(i, terms[crew * pitch + i]); });
    });
    gather(team, reduction);
    team.each([&](int crew, const Worker& lane) {
      totals[crew * lane.count + lane.rank] = reduction(crew).total();
    });
  }

  template <class ReductionOf>
  CRUNCH_INLINE static void gather(const CrewLanes& team, const ReductionOf& reduction) {
    if constexpr (!std::is_same_v<Order, InPackets>) {
      team.phase([&](int crew, const Worker& lane) { reduction(crew).gather(lane); });
    }
  }
};

/// `expected(terms)` is the total of one crew.
template <class Combine, class Order, class Expected>
void check_reduction(const Order& order, const Expected& expected) {
  using Kernel = ReduceInCrews<Order, Combine>;
  constexpr int count = 3;
  const std::vector<float> terms = Random(7).values<float>(count * Kernel::pitch);
  const auto device_terms = on_device(terms);
  for (const Machine& machine : machines()) {
    for (const int size : {1, 5, 32, 70}) {
      const Crews crews{Divisor(size), count};
      const auto totals = on_device(poison<float>(crews.lanes()));
      launch_teams("test::reduce", ExecutionSpace(), crews.launch(count, 4 * count * Kernel::pitch, machine),
                   Kernel{crews, order, device_terms.data(), totals.data()});
      std::vector<float> wanted;
      for (int crew = 0; crew < count; ++crew) {
        const auto first = terms.begin() + crew * Kernel::pitch;
        wanted.insert(wanted.end(), size, expected(std::vector(first, first + order.terms)));
      }
      CHECK(same_bits(on_host(totals), wanted));
    }
  }
}

}  // namespace

TEST_CASE("shuffles and votes stay within a warp, also in a last one that is short") {
  for (const Machine& machine : machines()) {
    for (const int count : {7, 32, 77}) {
      const std::vector<c128> values = Random(count).values<c128>(count);
      std::vector<c128> mirrored = values;
      std::vector<std::uint32_t> signs(count);
      for (int first = 0; first < count; first += warp_lanes) {
        const int end = std::min(first + warp_lanes, count);
        std::reverse(mirrored.begin() + first, mirrored.begin() + end);
        std::uint32_t ballot = 0;
        for (int i = end - 1; i >= first; --i) ballot = 2 * ballot + (mirrored[i].re > 0 ? 1 : 0);
        std::fill(signs.begin() + first, signs.begin() + end, ballot);
      }
      const auto traded = on_device(values);
      const auto ballots = on_device(std::vector<std::uint32_t>(count));
      launch_teams("test::warps", ExecutionSpace(), {1, count, 0, machine.lane_order},
                   MirrorAndVote{traded.data(), ballots.data()});
      CHECK(same_bits(on_host(traded), mirrored));
      CHECK(on_host(ballots) == signs);
    }
  }
}

TEST_CASE("the bits of a reduction follow from its order, whatever the size of the crew") {
  const auto in_order = [](const std::vector<float>& terms) {
    return std::accumulate(terms.begin(), terms.end(), 0.0F);
  };
  check_reduction<Sum>(InOrder{37}, in_order);
  check_reduction<Sum>(InPackets{37}, in_order);
  check_reduction<Sum>(InOrder{50, 8}, [&](const std::vector<float>& terms) {
    std::vector<float> branches(8);
    for (std::size_t i = 0; i < terms.size(); ++i) branches[i % 8] += terms[i];
    return in_order(branches);
  });
  const auto by_halves = [](std::vector<float> terms) {
    for (std::size_t half = terms.size() / 2; half > 0; half /= 2) {
      for (std::size_t i = 0; i < half; ++i) terms[i] += terms[i + half];
    }
    return terms[0];
  };
  check_reduction<Sum>(ByHalves<64, 8>{}, by_halves);
  check_reduction<Largest>(InPackets{30}, [](const std::vector<float>& terms) {
    return *std::max_element(terms.begin(), terms.end());
  });
}

}  // namespace crunch::test
