#include "engine/ranks/world.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "base/sys/failure.hpp"

#ifdef CRUNCH_WITH_MPI
#include <mpi.h>
#endif

namespace crunch::ranks {
namespace {

constexpr const char* hint = "; with --no-mpi, each process runs a job of its own";

/// What Open MPI, MPICH and srun say, in that order. Asking MPI itself would cost every plain run its start.
std::optional<long> launched_ranks() {
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* value = std::getenv(variable)) return std::strtol(value, nullptr, 10);
  }
  return std::nullopt;
}

/// A launcher that speaks only PMIx tells a process its rank, and leaves the number of ranks for MPI to ask.
bool may_have_other_ranks() {
  const std::optional<long> ranks = launched_ranks();
  return ranks ? *ranks > 1 : std::getenv("PMIX_RANK") != nullptr;
}

/// Whether the environment proves that there are others.
bool has_other_ranks() {
  const char* const rank = std::getenv("PMIX_RANK");
  return launched_ranks() > 1 || (rank != nullptr && std::strtol(rank, nullptr, 10) > 0);
}

std::string ranks_were_started() {
  const std::optional<long> ranks = launched_ranks();
  return (ranks ? std::to_string(*ranks) : "several") + " ranks were started";
}

}  // namespace

#ifdef CRUNCH_WITH_MPI

namespace {

/// Ends a step on a rank that has no failure of its own to report.
struct GivenUp {};

}  // namespace

World::World(bool may_join) {
  if (!may_join || !may_have_other_ranks()) return;
  // A process that MPI takes for a job of one gets an environment of its own.
  const bool must_join = has_other_ranks();
  // Where srun offers no process manager, MPI would abort, or take each rank for a job of one.
  if (std::getenv("PMIX_RANK") != nullptr || std::getenv("PMI_RANK") != nullptr) {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
  }
  if (size_ == 1 && must_join) {
    throw InputError(
        fmt::format("{}, but MPI cannot join them; use srun --mpi=pmix{}", ranks_were_started(), hint));
  }
  MPI_Comm node{};
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_size(node, &ranks_on_this_node_);
  MPI_Comm_free(&node);
}

World::~World() {
  int is_started = 0;
  MPI_Initialized(&is_started);
  if (is_started == 0) return;
  // A launcher kills the job when the first rank exits with an error, so none may before the leader has
  // spoken.
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
}

void World::together(const std::function<void()>& step) const {
  if (size_ == 1) return step();
  std::optional<sys::Failure> failure;
  std::vector<MPI_Request> alarms;
  try {
    step();
  } catch (const GivenUp&) {
    failure.reset();
  } catch (...) {
    failure = sys::current_failure();
    alarms.resize(size_);
    for (int rank = 0; rank < size_; ++rank) {
      MPI_Isend(nullptr, 0, MPI_BYTE, rank, 0, MPI_COMM_WORLD, &alarms[rank]);
    }
  }
  const auto codes = gather(failure ? failure->code() : sys::ExitCode::done);
  std::optional<int> first;
  for (int rank = size_ - 1; rank >= 0; --rank) {
    if (codes[rank] == sys::ExitCode::done) continue;
    MPI_Recv(nullptr, 0, MPI_BYTE, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    first = rank;
  }
  if (!first) return;
  MPI_Waitall(static_cast<int>(alarms.size()), alarms.data(), MPI_STATUSES_IGNORE);
  std::string message = failure ? failure->what() : "";
  message.resize(4096);
  MPI_Bcast(message.data(), static_cast<int>(message.size()), MPI_CHAR, *first, MPI_COMM_WORLD);
  message.erase(std::min(message.find('\0'), message.size()));
  throw sys::Failure(codes[*first], *first == 0 ? message : fmt::format("rank {}: {}", *first, message));
}

void World::give_up_if_another_failed() const {
  int alarmed = 0;
  if (size_ > 1) MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &alarmed, MPI_STATUS_IGNORE);
  if (alarmed != 0) throw GivenUp{};
}

void World::gather_bytes(const void* mine, int bytes, void* all) const {
  if (size_ > 1) MPI_Allgather(mine, bytes, MPI_BYTE, all, bytes, MPI_BYTE, MPI_COMM_WORLD);
}

#else

World::World(bool may_join) {
  if (may_join && has_other_ranks()) {
    throw InputError(fmt::format("{}, but this build has no MPI{}", ranks_were_started(), hint));
  }
}

World::~World() = default;

void World::together(const std::function<void()>& step) const { step(); }

void World::give_up_if_another_failed() const {}

void World::gather_bytes(const void* /*mine*/, int /*bytes*/, void* /*all*/) const {}

#endif

std::vector<std::vector<Index>> World::gather(const std::vector<Index>& values) const {
  std::vector<Index> all = values;
  all.resize(values.size() * size_);
  gather_bytes(values.data(), static_cast<int>(values.size() * sizeof(Index)), all.data());
  std::vector<std::vector<Index>> ranks;
  for (auto first = all.begin(); std::ssize(ranks) < size_; first += std::ssize(values)) {
    ranks.emplace_back(first, first + std::ssize(values));
  }
  return ranks;
}

}  // namespace crunch::ranks
