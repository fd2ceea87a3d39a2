// How the teams of a launch reach the cores of a CPU. A team is one thread, and which one changes no bit.

#include <chrono>
#include <memory>
#include <unordered_map>

#include "crunch/team/detail/profiling.hpp"
#include "crunch/team/launch.hpp"
#include "crunch/team/threads.hpp"

namespace crunch::detail {
namespace {

/// The scratch of the calling thread. It grows to the largest request, and stays for the next launch.
Scratch own_scratch(int bytes) {
  struct alignas(Scratch::alignment) Line {
    std::byte bytes[Scratch::alignment];
  };
  thread_local std::unique_ptr<Line[]> lines;
  thread_local int count = 0;
  if (const int wanted = ceil_div(bytes + Scratch::slack, Scratch::alignment); wanted > count) {
    lines = std::make_unique_for_overwrite<Line[]>(wanted);
    count = wanted;
  }
  return Scratch(lines[0].bytes);
}

/// Runs the teams [first, last) on the calling thread.
void run_teams(const Launch& launch, CpuKernel kernel, Index first, Index last) {
  const Scratch scratch = own_scratch(launch.scratch_bytes);
  for (Index team = first; team < last; ++team) {
    const Worker place{static_cast<int>(team), static_cast<int>(launch.teams)};
    kernel.run(kernel.kernel, Lanes(place, launch.lanes, launch.lane_order), scratch);
  }
}

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// Runs the teams from `first` on, and returns the time of one. They go in runs that are short enough for the
/// threads to finish together, even if some join late from reading a file.
Seconds spread_teams(const Launch& launch, CpuKernel kernel, Index first, int threads) {
  constexpr Index runs_per_thread = 32;
  const Index run = ceil_div(launch.teams - first, threads * runs_per_thread);
  Seconds team_time{};
  for_each_on_host(ceil_div(launch.teams - first, run), threads, [&](Index job, int /*thread*/) {
    const Clock::time_point start = Clock::now();
    run_teams(launch, kernel, first + job * run, std::min(first + (job + 1) * run, launch.teams));
    if (job == 0) team_time = Seconds(Clock::now() - start) / run;
  });
  return team_time;
}

/// Waking other threads takes tens of microseconds, so a short launch is faster without them. Its length is
/// estimated from the time of a team in the kernel's last launch, and then from its own first teams.
void spread_if_long(const Launch& launch, CpuKernel kernel, int threads) {
  constexpr Seconds worth_spreading = std::chrono::microseconds(100);
  thread_local std::unordered_map<decltype(kernel.run), Seconds> team_times;

  // If a new kernel has only a few teams, trying one alone might take as long as all of them together.
  const Seconds guess = launch.teams < Index{8} * threads ? worth_spreading : Seconds{};
  Seconds& team_time = team_times.try_emplace(kernel.run, guess).first->second;
  const Clock::time_point start = Clock::now();
  for (Index done = 0; done < launch.teams;) {
    if ((launch.teams - done) * team_time >= worth_spreading) {
      team_time = spread_teams(launch, kernel, done, threads);
      return;
    }
    const Index next = std::min(8 * done + 1, launch.teams);
    run_teams(launch, kernel, done, next);
    done = next;
    team_time = Seconds(Clock::now() - start) / done;
  }
}

/// For the host back ends that have threads of their own.
void launch_on_kokkos_threads(const char* label, const ExecutionSpace& space, const Launch& launch,
                              CpuKernel kernel) {
  Kokkos::TeamPolicy<ExecutionSpace> policy(space, static_cast<int>(launch.teams), 1);
  policy.set_scratch_size(Scratch::level, Kokkos::PerTeam(launch.scratch_bytes + Scratch::slack));
  Kokkos::parallel_for(label, policy, [=](const Team& team) {
    kernel.run(kernel.kernel, Lanes(team, launch.lanes, launch.lane_order), Scratch(team));
  });
  space.fence();
}

}  // namespace

void host_team_barrier(const void* team) { static_cast<const Team*>(team)->team_barrier(); }

void launch_cpu_teams(const char* label, const ExecutionSpace& space, const Launch& launch,
                      CpuKernel kernel) {
  if (is_one_of_several()) return run_teams(launch, kernel, 0, launch.teams);
  if (!is_serial) return launch_on_kokkos_threads(label, space, launch, kernel);
  const ProfiledKernel profiled(label, space);
  const int threads = host_threads();
  if (threads == 1 || launch.teams == 1) return run_teams(launch, kernel, 0, launch.teams);
  spread_if_long(launch, kernel, threads);
}

}  // namespace crunch::detail
