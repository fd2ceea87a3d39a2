#include "crunch/ragged/ragged.hpp"

#include <map>
#include <numeric>

#include "measure.hpp"

namespace crunch::bench {
namespace {

std::vector<Index> offsets_of(const Shape& lengths) {
  std::vector<Index> offsets(lengths.size() + 1, 0);
  std::inclusive_scan(lengths.begin(), lengths.end(), offsets.begin() + 1);
  return offsets;
}

void reserve_for(RaggedQueue& queue, const Shape& lengths) {
  Index pool_bytes = 0;
  for (const Index rows : lengths) pool_bytes += queue.pool_bytes(rows);
  queue.reserve(ExecutionSpace(), pool_bytes, *std::max_element(lengths.begin(), lengths.end()));
}

/// A team copies the rows of one item, as words.
struct MoveRows {
  const float* from;
  float* to;
  const Index* from_rows;
  const Index* to_rows;
  const Index* lengths;
  Index row_words;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int item = team.league_rank();
    const auto copy = [&](Index i) {
      to[to_rows[item] * row_words + i] = from[from_rows[item] * row_words + i];
    };
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, lengths[item] * row_words), copy);
  }
};

/// Copies each item's rows from `from_rows` of one array to `to_rows` of another.
void move_rows(const Array& from, const Shape& from_rows, const Array& to, const Shape& to_rows,
               const Shape& lengths, Index row_bytes) {
  const ExecutionSpace space;
  const auto table = [&](const Shape& values) { return upload(space, "bench::rows", values); };
  const std::array tables{table(from_rows), table(to_rows), table(lengths)};
  Kokkos::parallel_for("bench::move_rows",
                       Kokkos::TeamPolicy<ExecutionSpace>(static_cast<int>(lengths.size()), Kokkos::AUTO),
                       MoveRows{from.as<float>().data, to.as<float>().data, tables[0].data(),
                                tables[1].data(), tables[2].data(), row_bytes / Index{sizeof(float)}});
  wait_for(space);
}

/// The peer is handed its padded batch. Our block lists are made beforehand too, but the copy into the pool,
/// the sorting into classes and the release are timed.
template <class T>
Result pooled_gram(const Case& job) {
  const ExecutionSpace space;
  const Index items = std::ssize(job.lengths);
  const Index n = job.shape.back();
  const Index longest = *std::max_element(job.lengths.begin(), job.lengths.end());
  const std::vector<Index> offsets = offsets_of(job.lengths);
  const Array values(job.type, {offsets.back(), n});
  const Array padded(job.type, {items, longest, n});
  const Array ours(job.type, {items, n, n});
  const Array theirs(job.type, ours.shape());
  values.randomise();
  padded.clear();
  move_rows(values, offsets, padded, offsets_of(Shape(items, longest)), job.lengths, n * Index{sizeof(T)});

  RaggedQueue queue = ragged_gram<T>({.columns = n});
  std::shared_ptr<const RaggedQueue::Packed> packed;
  reserve_for(queue, job.lengths);
  Result result{queue.describe(),
                seconds_once([&] { packed = queue.pack(space, {offsets, values.data(), ours.data()}); })};
  result.seconds = seconds_of([&] { queue.finish(space, queue.submit(space, *packed)); });
  result.copy_seconds = copy_seconds(values.bytes() + ours.bytes());
  const auto matrix = [&](char op) { return PeerMatrix{padded.data(), n, longest * n, op}; };
  result.peer = best_peer(
      {peer_gemm({job.type, items, n, n, longest, matrix('n'), matrix('c'), {theirs.data(), n, n * n}})},
      ours, theirs);
  return result;
}

/// Both sides plan inside the timing, and both have run once before, so their code is loaded. The peer is
/// handed the signals sorted by length.
template <class R>
Result transform(const Case& job) {
  const ExecutionSpace space;
  const std::vector<Index> offsets = offsets_of(job.lengths);
  std::map<Index, Index> counts;
  for (const Index length : job.lengths) ++counts[length];
  std::map<Index, Index> starts;
  Index total = 0;
  for (const auto& [length, count] : counts) starts[length] = std::exchange(total, total + length * count);
  Shape sorted_offsets;
  for (std::map<Index, Index> next = starts; const Index length : job.lengths) {
    sorted_offsets.push_back(std::exchange(next[length], next[length] + length));
  }
  const Array values(job.type, {total});
  const Array sorted(job.type, {total});
  const Array ours(job.type, {total});
  const Array theirs(job.type, {total});
  values.randomise();

  Result result;
  const auto run_peer = [&](bool execute) {
    for (const auto& [length, count] : counts) {
      const PeerCall call = peer_transform({Transform::fft,
                                            job.type.is_double,
                                            count,
                                            {length},
                                            1,
                                            sorted.as<Complex<R>>().data + starts[length],
                                            theirs.as<Complex<R>>().data + starts[length]});
      if (execute) call.run();
      result.peer = {call.name};
    }
  };
  for (int turn = 0; turn < 2; ++turn) {
    RaggedQueue queue = ragged_fft<R>({});
    reserve_for(queue, job.lengths);
    result.plan = queue.describe();
    result.seconds = seconds_once(
        [&] { queue.finish(space, queue.submit(space, {offsets, values.data(), ours.data()})); });
  }
  result.copy_seconds = copy_seconds(2 * values.bytes());
  if (!job.has_peer) return result;
  // FFTW overwrites its arrays while it first plans.
  run_peer(on_gpu);
  move_rows(values, offsets, sorted, sorted_offsets, job.lengths, job.type.bytes());
  const double peer_seconds = seconds_once([&] { run_peer(true); });
  move_rows(ours, offsets, sorted, sorted_offsets, job.lengths, job.type.bytes());
  result.peer = {result.peer->name, peer_seconds, sorted.distance(theirs)};
  return result;
}

}  // namespace

Result run_ragged(const Case& job) {
  if (job.operation == "gram") return with_type(job.type, [&]<class T>(T) { return pooled_gram<T>(job); });
  return job.type.is_double ? transform<double>(job) : transform<float>(job);
}

}  // namespace crunch::bench
