#include "crunch/solve/detail/examine.hpp"

#include "crunch/solve/detail/error_growth.hpp"
#include "crunch/solve/detail/substitution.hpp"
#include "crunch/solve/team_cholesky.hpp"
#include "crunch/solve/team_lu.hpp"
#include "crunch/team/detail/marked_items.hpp"

namespace crunch::detail {
namespace {

/// Factors in any of the layouts that they are left in. One type for them all keeps the kernel small.
template <class T>
struct ExaminedFactors {
  T* data;
  std::array<Index, 2> strides;
  bool is_packed;
  bool has_inverses;

  CRUNCH_INLINE T& operator()(int i, int j) const {
    return data[is_packed ? Index{triangle_size(i) + j} : i * strides[0] + j * strides[1]];
  }
  [[nodiscard]] CRUNCH_INLINE T inverse(int i) const {
    return has_inverses ? (*this)(i, i) : scalar_cast<T>(1 / real_part((*this)(i, i)));
  }
};

struct RowsOfLanes {
  const Lanes& lanes;

  template <class Body>
  CRUNCH_INLINE void operator()(int begin, int end, const Body& body) const {
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      CRUNCH_ROLLED
      for (int i = begin + lane.rank; i < end; i += lane.count) body(i);
    });
  }
};

/// A team searches a run of items, and takes the doubtful ones in turn.
template <class T>
struct ExamineKernel {
  using Job = Examination<T>;
  static constexpr bool large_scratch = true;
  static constexpr int max_lanes = Crews::max_lanes;
  static constexpr int registers = sizeof(T) == 16 ? 128 : 64;

  Job job;
  Divisor lane_count;
  Batch<4> batch;
  int run = items_to_search(batch.count);
  Slot<std::uint32_t> found{};
  Slot<std::uint32_t> verdict{};
  Slot<std::byte> bids{};
  Slot<T> vectors{};
  Slot<T> matrix{};

  /// Fills the slots, and returns their bytes.
  int lay_out() {
    const Index n = job.n;
    ScratchLayout layout;
    found = layout.add<std::uint32_t>(1);
    verdict = layout.add<std::uint32_t>(1);
    if (job.work == nullptr) vectors = layout.add<T>(growth_vectors * n);
    if (job.evidence != Evidence::matrix) return layout.bytes();
    bids = layout.add<std::byte>(Bids::bytes({lane_count}));
    matrix = layout.add<T>(is_positive() ? triangle_size(n) : n * (n | 1));
    return layout.bytes();
  }

  [[nodiscard]] CRUNCH_INLINE bool is_positive() const { return job.assume == Assume::positive; }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const int first = lanes.team().rank * run;
    const auto is_marked = [&](int item) CRUNCH_INLINED {
      const Outcome outcome = job.outcomes[batch(item)[Job::outcome]];
      // Where a fault of B has taken the place of the factors' outcome, they may be doubtful too.
      return outcome == Outcome::doubtful || outcome == Outcome::failed_right_side;
    };
    for_each_marked(lanes, first, std::min(first + run, batch.count), scratch[found], is_marked,
                    [&](int item) CRUNCH_INLINED { decide(lanes, batch(item), scratch); });
  }

  CRUNCH_INLINE void decide(const Lanes& lanes, const Offsets<4>& at, Scratch scratch) const {
    const int n = job.n;
    const RowsOfLanes rows{lanes};
    const ExaminedFactors<T> given{const_cast<T*>(job.subjects) + at[Job::subject], job.subject_strides,
                                   false, job.evidence == Evidence::stored_factors};
    const bool is_redone = job.evidence == Evidence::matrix;
    const ExaminedFactors<T> factors =
        is_redone ? ExaminedFactors<T>{scratch[matrix], {n | 1, 1}, is_positive(), true} : given;
    bool fails = !is_redone || factor_again(lanes, given, factors, scratch);
    if (fails) {
      T* const work = job.work ? job.work + at[Job::number] * growth_vectors * n : scratch[vectors];
      const ErrorGrowth<T, ExaminedFactors<T>, RowsOfLanes> growth(n, is_positive(), factors, rows, work);
      fails = !(growth.squared() < most_squared_growth<Real<T>>(n, is_positive()));
    }
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      Outcome& outcome = job.outcomes[at[Job::outcome]];
      if (lane.rank == 0 && (fails || outcome == Outcome::doubtful))
        outcome = fails ? Outcome::ill_conditioned : Outcome::done;
    });
    rows(0, fails ? n : 0, [&](int i) CRUNCH_INLINED {
      CRUNCH_ROLLED
      for (int j = 0; j < job.columns; ++j)
        job.results[at[Job::result] + i * job.result_strides[0] + j * job.result_strides[1]] =
            not_a_number<T>();
    });
  }

  /// Returns whether the factors are doubtful, just as a solve in two steps would find them. Which of the two
  /// ways a system takes depends on how its batch is cut.
  [[nodiscard]] CRUNCH_INLINE bool factor_again(const Lanes& lanes, const ExaminedFactors<T>& a,
                                                const ExaminedFactors<T>& factors, Scratch scratch) const {
    const int n = job.n;
    const RowsOfLanes rows{lanes};
    const CrewLanes team(lanes, lane_count);
    const auto matrix_of = [&](int /*crew*/) CRUNCH_INLINED { return factors; };
    const auto bids_of = [&](int crew, const Worker& lane)
                             CRUNCH_INLINED { return Bids(scratch[bids], crew, lane); };
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      if (lane.rank == 0) *scratch[verdict] = 0;
      bids_of(0, lane).open();
      for_each_index(lane, n, [&](int j) CRUNCH_INLINED {
        for (int i = is_positive() ? j : 0; i < n; ++i) factors(i, j) = a(i, j);
      });
    });
    team_add_ridge(team, n, job.ridge, matrix_of);
    if (is_positive()) {
      team_cholesky(team, n, matrix_of);
    } else {
      team_lu<2>(team, {n, n, n}, matrix_of, bids_of);
    }
    rows(0, n, [&](int j) CRUNCH_INLINED {
      T& pivot = factors(j, j);
      worsen(scratch[verdict], is_positive() ? judge_pivot<Assume::positive>(n, pivot, real_part(a(j, j)))
                                             : judge_lu_pivot(n, factors, j));
      pivot =
          is_positive() ? inverted_pivot<Assume::positive>(pivot) : inverted_pivot<Assume::general>(pivot);
    });
    return *scratch[verdict] != 0;
  }
};

}  // namespace

template <class T>
void examine(const ExecutionSpace& space, const Machine& machine, const Examination<T>& examination,
             const BatchAxes<4>& items) {
  if (examination.n == 0) return;
  const int lanes = machine.is_cpu ? 1 : std::min(round_up(examination.n, warp_lanes), int{Crews::max_lanes});
  for (const Batch<4>& batch : items.batches()) {
    ExamineKernel<T> kernel{examination, Divisor(lanes), batch};
    const int bytes = kernel.lay_out();
    launch_teams("crunch::solve::examine", space,
                 {ceil_div(batch.count, kernel.run), lanes, bytes, machine.lane_order}, kernel);
  }
}

template void examine(const ExecutionSpace&, const Machine&, const Examination<f32>&, const BatchAxes<4>&);
template void examine(const ExecutionSpace&, const Machine&, const Examination<f64>&, const BatchAxes<4>&);
template void examine(const ExecutionSpace&, const Machine&, const Examination<c64>&, const BatchAxes<4>&);
template void examine(const ExecutionSpace&, const Machine&, const Examination<c128>&, const BatchAxes<4>&);

}  // namespace crunch::detail
