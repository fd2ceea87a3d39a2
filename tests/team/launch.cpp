#include <doctest/doctest.h>

#include <numeric>
#include <set>

#include "crunch/core/error.hpp"
#include "crunch/core/host_threads.hpp"
#include "crunch/team/atomic.hpp"
#include "crunch/team/detail/profiling.hpp"
#include "crunch/team/gpu/launch_bounds.hpp"
#include "crunch/team/launch.hpp"
#include "crunch/team/threads.hpp"
#include "team/cards.hpp"
#include "team/samples.hpp"

namespace crunch::test {
namespace {

/// A team fills its scratch with its number, and adds up what its other lanes find there.
template <bool Large>
struct FillScratch {
  static constexpr int max_lanes = 64;
  static constexpr int registers = 32;
  static constexpr bool large_scratch = Large;

  int words;
  int* sums;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    int* const own = scratch[Slot<int>{}];
    lanes.phase([&](const Worker& lane) {
      for_each_index(lane, words, [&](int i) { own[i] = lanes.team().rank + 1; });
    });
    lanes.each([&](const Worker& lane) {
      int sum = 0;
      for_each_index(lane, words, [&](int i) { sum += own[words - 1 - i]; });
      atomic_add(sums + lanes.team().rank, sum);
    });
  }
};

template <bool Large>
void check_own_scratch(int teams, Index bytes) {
  const int words = static_cast<int>(bytes / 4);
  const auto sums = on_device(std::vector<int>(teams));
  launch_teams("test::fill", ExecutionSpace(), {teams, on_gpu ? 64 : 2, 4 * words},
               FillScratch<Large>{words, sums.data()});
  std::vector<int> expected(teams);
  for (int team = 0; team < teams; ++team) expected[team] = (team + 1) * words;
  CHECK(on_host(sums) == expected);
}

/// Each team waits until all have begun, and gives up after some seconds.
struct Meet {
  static constexpr int max_lanes = 1;
  static constexpr int registers = 32;

  int* arrived;
  int* met;

  CRUNCH_INLINE void operator()([[maybe_unused]] const Lanes& lanes, Scratch /*unused*/) const {
#if !CRUNCH_ON_DEVICE
    atomic_add(arrived, 1);
    for (int wait = 0; wait < 10000 && atomic_add(arrived, 0) < lanes.team().count; ++wait) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    if (atomic_add(arrived, 0) == lanes.team().count) atomic_add(met, 1);
#endif
  }
};

std::vector<std::string> events;

}  // namespace

TEST_CASE("every team runs once and has its scratch to itself, with any number of threads") {
  for (const int threads : {1, 2, 5}) {
    HostThreads pool(threads);
    const UseThreads use(pool);
    for (const int teams : {1, 3, 700}) check_own_scratch<false>(teams, 8000);
  }
}

TEST_CASE("a kernel may take all the scratch that it asks the machine for") {
  check_own_scratch<false>(3, this_machine().scratch_bytes);
  check_own_scratch<true>(3, this_machine().large_scratch_bytes);
  check_own_scratch<true>(3, 64);
}

TEST_CASE("the teams of a long launch run at once on a Serial Kokkos" * doctest::skip(!is_serial)) {
  HostThreads pool(3);
  const UseThreads use(pool);
  CHECK(this_machine().threads == 3);
  int arrived = 0;
  int met = 0;
  launch_teams("test::meet", ExecutionSpace(), {3}, Meet{&arrived, &met});
  CHECK(met == 3);
}

TEST_CASE("jobs on the host have a thread number to themselves, and may launch kernels") {
  HostThreads pool(4);
  const UseThreads use(pool);
  std::array<int, 3> jobs_of_thread{};
  std::vector<int> sums(100);
  for_each_on_host(50, 3, [&](Index job, int thread) {
    ++jobs_of_thread.at(thread);
    if (!on_gpu)
      launch_teams("test::fill", ExecutionSpace(), {2, 1, 40}, FillScratch<false>{10, &sums[2 * job]});
  });
  CHECK(std::accumulate(jobs_of_thread.begin(), jobs_of_thread.end(), 0) == 50);
  if (!on_gpu) CHECK(std::set(sums.begin(), sums.end()) == std::set{10, 20});
  const auto fail = [](Index job, int /*thread*/) {
    if (job == 7) throw InputError("job 7");
  };
  CHECK_THROWS_WITH_AS(for_each_on_host(50, 4, fail), "job 7", InputError);
}

TEST_CASE("a launch that is refused throws, writes nothing, and spoils no later launch") {
  const auto sums = on_device(std::vector{0});
  const auto check_refused = [&](const Launch& launch, auto kernel) {
    CHECK_THROWS_WITH_AS(launch_teams("test::refused", ExecutionSpace(), launch, kernel),
                         doctest::Contains("cannot launch test::refused"), SystemError);
  };
  std::vector<Launch> launches{{Index{1} << 32, 1, 4}, {1, 2000, 4}, {1, 1, -4}, {1, 1, 1 << 30}};
  if (on_gpu) launches.push_back({1, 1, static_cast<int>(this_machine().large_scratch_bytes) + 16});
  for (const Launch& launch : launches) {
    check_refused(launch, FillScratch<false>{1, sums.data()});
    check_refused(launch, FillScratch<true>{1, sums.data()});
  }
  CHECK(on_host(sums)[0] == 0);
  check_own_scratch<false>(2, 64);
}

TEST_CASE("launch bounds claim no more lanes and scratch than a multiprocessor has") {
  for (const Card& card : cards()) {
    const Index multiprocessor = card.machine.multiprocessor_scratch_bytes;
    for (int lanes = 1; lanes <= max_team_lanes; ++lanes) {
      for (const int registers : {16, 32, 40, 48, 64, 80, 128}) {
        const LaunchBounds bounds = launch_bounds(lanes, registers, card.multiprocessor_lanes);
        const bool fits = bounds.teams * Index{ordinary_team_bytes} <= multiprocessor &&
                          bounds.teams * bounds.lanes <= card.multiprocessor_lanes && bounds.lanes >= lanes &&
                          bounds.lanes <= 1024;
        if (!fits) FAIL(card.name, ": ", lanes, " lanes of ", registers, " registers");
      }
    }
    CHECK(card.machine.scratch_bytes >= portable_scratch_bytes);
    CHECK(card.machine.with_large_scratch().scratch_bytes <= multiprocessor);
  }
}

TEST_CASE("a profiling tool sees each launch, inside its region") {
  namespace tools = Kokkos::Tools::Experimental;
  const auto sums = on_device(std::vector{0});
  tools::set_push_region_callback([](const char* label) { events.emplace_back(label); });
  tools::set_pop_region_callback([] { events.emplace_back("pop"); });
  tools::set_begin_parallel_for_callback(
      [](const char* label, std::uint32_t, std::uint64_t*) { events.emplace_back(label); });
  {
    const ProfilingRegion region("test::region");
    launch_teams("test::first", ExecutionSpace(), {1, 1, 4}, FillScratch<false>{1, sums.data()});
    launch_teams("test::second", ExecutionSpace(), {1, 1, 4}, FillScratch<true>{1, sums.data()});
  }
  tools::set_push_region_callback(nullptr);
  tools::set_pop_region_callback(nullptr);
  tools::set_begin_parallel_for_callback(nullptr);
  wait_for(ExecutionSpace());
  CHECK(events == std::vector<std::string>{"test::region", "test::first", "test::second", "pop"});
}

}  // namespace crunch::test
