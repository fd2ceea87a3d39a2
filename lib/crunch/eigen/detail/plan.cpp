#include "crunch/eigen/detail/plan.hpp"

#include <bit>

#include "crunch/core/error.hpp"
#include "crunch/core/indexing.hpp"
#include "crunch/team/cpu/pack_bytes.hpp"
#include "crunch/vendor/lapack/lapack.hpp"

namespace crunch {
namespace {

using Method = EigenPlan::Method;

// These were measured on an H200 with the suites of h5crunch-bench. A crew has a lane for so many bytes.
constexpr Index iteration_lane_bytes = 256;
constexpr Index factoring_lane_bytes = 160;
constexpr Index doubles_factor = 2;
/// Up to here one warp is faster than two, whose barriers cost more.
constexpr Index one_warp_bytes = 20 << 10;
/// Lanes share a column only while each keeps so many of its elements.
constexpr Index least_terms = 16;
constexpr Index least_overlapped_lanes = 96;
/// Beyond this the matrices of a pack are too far from a CPU's cache, and LAPACK is faster. Narrower
/// packs gain less, and come with smaller caches.
constexpr Index pack_of_matrices_bytes = Index{pack_bytes == 64 ? 40 : 25} * pack_bytes << 10;
constexpr int cache_line_bytes = 64;

/// The work space of one item, before its columns are padded.
struct Needs {
  Index rows;
  /// Of the matrix, and of the square ones beside it.
  Index columns;
  Index square_columns;
  Index reals_in_vectors;
  Index lane_bytes = iteration_lane_bytes;
  bool may_overlap = false;
};

int power_of_two_within(Index value, Index least, Index most) {
  return static_cast<int>(std::bit_floor(static_cast<std::uint64_t>(std::clamp(value, least, most))));
}

/// The least odd multiple of `step` from `size` on. So many neighbouring lanes, and the next ones at this
/// distance, meet in no bank of scratch.
int odd_multiple(Index size, int step) { return static_cast<int>(ceil_div(size, step) | 1) * step; }

void lay_out(EigenPlan& plan, const Needs& needs, Type type) {
  plan.held_rows = Divisor(static_cast<int>(needs.rows));
  plan.columns = Divisor(plan.n);
  plan.pitch = plan.width == warp_lanes ? static_cast<int>(needs.rows) : odd_multiple(needs.rows, plan.width);
  // Lanes also go along a row, to read or write it.
  if (plan.width == warp_lanes) plan.pitch |= 1;
  plan.square_pitch = plan.n | 1;
  // OpenBLAS is fastest on columns that begin with a line of the cache.
  const int line = plan.method == Method::lapack ? static_cast<int>(cache_line_bytes / type.bytes()) : 1;
  if (plan.method == Method::lapack)
    plan.pitch = odd_multiple(needs.rows, line), plan.square_pitch = odd_multiple(plan.n, line);
  plan.matrix_elements =
      static_cast<int>(plan.pitch * needs.columns + plan.square_pitch * needs.square_columns);
  plan.vector_elements = static_cast<int>(
      round_up(ceil_div(needs.reals_in_vectors + (plan.overlaps ? 2 * plan.n : 0), type.parts()), line));
  plan.crews.pitch = plan.matrix_elements + plan.vector_elements;
}

/// Scratch limits how many matrices a multiprocessor holds, so the lanes that keep it busy are divided by
/// bytes. More would only repeat the scalar work.
void choose_crews(EigenPlan& plan, const Needs& needs, Type type, const Machine& machine) {
  const Index bytes = (needs.rows * needs.columns + plan.n * needs.square_columns) * type.bytes();
  const int wanted = power_of_two_within(bytes / (needs.lane_bytes * (type.is_double ? doubles_factor : 1)),
                                         1, bytes <= one_warp_bytes ? warp_lanes : max_team_lanes);
  const int columns = static_cast<int>(std::bit_ceil(static_cast<unsigned>(plan.n)));
  const Index spare = std::max<Index>(wanted / columns, std::min<Index>(wanted, needs.rows / columns));
  plan.width = power_of_two_within(std::min(spare, needs.rows / least_terms), 1, warp_lanes);
  int size = std::min(wanted, columns * plan.width);
  if (size > warp_lanes) size = std::min(size, round_up(plan.n * plan.width, warp_lanes));
  plan.overlaps =
      needs.may_overlap && size >= least_overlapped_lanes && plan.n + warp_lanes <= max_team_lanes;
  if (plan.overlaps) size = std::max(size, round_up(plan.n, warp_lanes) + warp_lanes);
  lay_out(plan, needs, type);
  plan.crews = Crews{Divisor(size), size < 2 * warp_lanes ? 2 * warp_lanes / size : 1,
                     size < warp_lanes ? odd_multiple(plan.crews.pitch, size) : plan.crews.pitch};
  // A multiprocessor holds only 32 teams, so they have two warps unless scratch limits their number anyway.
  const Index pair_bytes = std::min(machine.scratch_bytes, machine.multiprocessor_scratch_bytes / 12);
  if (plan.crews.count > 1 && plan.scratch_bytes(static_cast<int>(type.bytes())) > pair_bytes)
    plan.crews.count /= 2;
}

EigenPlan for_lapack(EigenPlan plan, const Needs& needs, Type type) {
  plan.method = Method::lapack;
  lay_out(plan, needs, type);
  return plan;
}

EigenPlan planned(EigenPlan plan, const Needs& needs, Type type, const Machine& machine) {
  if (plan.n == 0) return plan;
  if (machine.is_cpu) {
    lay_out(plan, needs, type);
    if (Index{plan.crews.pitch} * type.parts() * pack_bytes >
        std::min(pack_of_matrices_bytes, machine.scratch_bytes))
      return for_lapack(plan, needs, type);
    plan.method = Method::cpu;
    return plan;
  }
  // One team would take longer over a very tall matrix than the host does, and its sums would be too long.
  constexpr Index most_rows = 1 << 16;
  if (plan.n > largest_gpu_order || needs.rows > most_rows) return for_lapack(plan, needs, type);
  choose_crews(plan, needs, type, machine);
  if (Index{plan.crews.count} * plan.crews.pitch * type.bytes() > machine.scratch_bytes) {
    plan.method = Method::memory;
    plan.crews.pitch = plan.vector_elements;
  }
  return plan;
}

EigenPlan of_shape(Index rows, Index n, bool has_vectors) {
  if (saturated_product({rows, std::max<Index>(n, 1)}) > most_decomposed_elements)
    throw InputError("a matrix may have at most 2^28 elements");
  return {.rows = static_cast<int>(rows), .n = static_cast<int>(n), .has_vectors = has_vectors};
}

/// Adds the elements that a driver of LAPACK needs. All threads have their work space at the same place in a
/// line of the cache, since OpenBLAS's order of arithmetic may depend on that. Its kernels read up to a
/// column too far.
template <class Needed>
EigenPlan with_host_work(EigenPlan plan, Type type, const Needed& needed) {
  if (plan.method == Method::lapack)
    plan.host_elements = round_up(plan.crews.pitch + with_type(type, needed) + plan.pitch, cache_line_bytes);
  return plan;
}

}  // namespace

EigenPlan plan_eigh(Index n, bool has_vectors, Type type, const Machine& machine) {
  const EigenPlan plan = planned(of_shape(n, n, has_vectors),
                                 {n, n + 1, 0, 4 * n, iteration_lane_bytes, has_vectors}, type, machine);
  return with_host_work(plan, type, [&]<class T>(T) {
    return lapack::HermitianDriver<T>(plan.n, has_vectors).work_elements();
  });
}

EigenPlan plan_svd(Index rows, Index n, bool has_vectors, Type type, const Machine& machine) {
  const EigenPlan plan =
      planned(of_shape(rows, n, has_vectors), {rows, n, has_vectors ? n : 1, 6 * n}, type, machine);
  return with_host_work(plan, type, [&]<class T>(T) {
    return (has_vectors ? plan.pitch * n : 0) +
           lapack::SvdDriver<T>(plan.rows, plan.n, has_vectors).work_elements();
  });
}

std::optional<EigenPlan> plan_lstsq(Index rows, Index n, Index right_sides, Type type,
                                    const Machine& machine) {
  // Each block of rows rounds R once more.
  constexpr Index most_blocks = 128;
  constexpr Index most_right_sides = 16;
  if (n == 0 || rows < n || right_sides > most_right_sides || n > largest_gpu_order) return std::nullopt;
  EigenPlan shape = of_shape(rows, n, true);
  shape.right_sides = static_cast<int>(right_sides);
  for (const Index block : {256, 128, 64}) {
    const Index longest_block = std::max(block, 2 * n);
    if (rows - n > most_blocks * longest_block) break;
    const Index held = n + (rows == n ? 0 : even_part(rows - n, longest_block));
    const EigenPlan plan = planned(
        shape, {held, n + right_sides, n + 2 * right_sides, 7 * n + right_sides, factoring_lane_bytes}, type,
        machine);
    if (plan.method == Method::scratch || plan.method == Method::cpu) return plan;
  }
  return std::nullopt;
}

std::string EigenPlan::describe() const {
  if (method == Method::lapack) return "LAPACK on the host";
  if (method == Method::cpu) return "a matrix to each element of a pack";
  return std::string(method == Method::scratch ? "in scratch, " : "in memory, ") +
         std::to_string(crews.size.value()) + " lanes to a matrix and " + std::to_string(width) +
         " to a column" + (overlaps ? ", with sweeps overlapped" : "");
}

}  // namespace crunch
