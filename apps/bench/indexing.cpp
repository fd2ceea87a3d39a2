// These are set against a copy of the bytes that they must read and write, their indices and masks among
// them.

#include <numeric>

#include "crunch/indexing/gather.hpp"
#include "crunch/indexing/hits.hpp"
#include "crunch/indexing/search.hpp"
#include "measure.hpp"

namespace crunch::bench {
namespace {

struct DrawIndex {
  Index* indices;
  Index end;

  KOKKOS_FUNCTION void operator()(Index i) const { indices[i] = static_cast<Index>(random_bits(i)) % end; }
};

struct DrawTruth {
  std::uint8_t* truths;
  Index in_a_thousand;

  KOKKOS_FUNCTION void operator()(Index i) const {
    truths[i] = static_cast<Index>(random_bits(i)) % 1000 < in_a_thousand ? 1 : 0;
  }
};

/// The shape is (outer, length, inner), and `second` the window. The result is as large as the source.
Result run_gather(const Case& job) {
  const Index window = job.second[0];
  const Index starts = job.shape[1] - window + 1;
  const Gather shape{job.type.bytes(), job.shape[0], job.shape[1] / window, window, job.shape[2], starts, 0,
                     job.shape[1]};
  const Array source(job.type, job.shape);
  const Array out(job.type, {shape.outer, shape.places, window, shape.inner});
  source.randomise();
  const Buffer<Index> indices("bench::indices", shape.places);
  Kokkos::parallel_for("bench::draw_indices", Range(0, shape.places), DrawIndex{indices.data(), starts});
  const Buffer<Fault> fault("bench::fault", 1);
  const ExecutionSpace space;
  return {.plan = window > 1 ? "random windows of " + std::to_string(window) : "random places of axis 1",
          .seconds = seconds_of(
              [&] { gather(space, shape, source.data(), indices.data(), out.data(), fault.data()); }),
          .copy_seconds = copy_seconds(2 * out.bytes() + shape.places * Index{sizeof(Index)})};
}

/// `second` is the hits in a thousand. The time is that of counting them, and then of moving them.
Result run_mask(const Case& job) {
  const Index size = job.shape[0];
  const Buffer<std::uint8_t> truths("bench::truths", size);
  Kokkos::parallel_for("bench::draw_truths", Range(0, size), DrawTruth{truths.data(), job.second[0]});
  const MaskPart mask{truths.data(), {size}, Segments{size}.per_line()};
  const ExecutionSpace space;
  const Buffer<Index> counts("bench::counts", mask.count + 1);
  count_hits(space, mask, counts.data());
  std::vector<Index> ranks = download(space, counts.data(), mask.count + 1);
  std::exclusive_scan(ranks.begin(), ranks.end(), ranks.begin(), Index{0});
  const Buffer<Index> ranks_there = upload(space, "bench::ranks", ranks);
  const Buffer<Fault> fault("bench::fault", 1);
  const CountedMask counted{mask, ranks_there.data(), fault.data()};

  const bool lists = job.function == "flatnonzero";
  const Array source(job.type, job.shape);
  const Array out(lists ? Type{.is_double = true} : job.type, {ranks.back()});
  source.randomise();
  const auto run = [&] {
    count_hits(space, mask, counts.data());
    if (lists) return list_hits(space, counted, static_cast<Index*>(out.data()));
    select_hits(space, counted, job.type.bytes(), source.data(), out.data());
  };
  return {.plan = job.function + ", " + std::to_string(job.second[0]) + " hits in 1000",
          .seconds = seconds_of(run),
          .copy_seconds = copy_seconds(size + (lists ? 0 : source.bytes()) + out.bytes())};
}

/// Random keys of this shape, in a row of the length `second`.
Result run_search(const Case& job) {
  const Index length = job.second[0];
  std::vector<f32> row(length);
  for (Index i = 0; i < length; ++i) row[i] = static_cast<f32>(2 * i - length) / static_cast<f32>(length);
  const ExecutionSpace space;
  const Buffer<f32> sorted = upload(space, "bench::sorted", row);
  const Array keys(Type{}, job.shape);
  keys.randomise();
  const Buffer<Index> places("bench::places", job.shape[0]);
  const Search search{.length = length, .keys = job.shape[0]};
  return {
      .plan = "in a row of " + std::to_string(length),
      .seconds = seconds_of([&] { search_sorted(space, search, sorted.data(), keys.data(), places.data()); }),
      .copy_seconds = copy_seconds(keys.bytes() + job.shape[0] * Index{sizeof(Index)})};
}

}  // namespace

Result run_indexing(const Case& job) {
  if (job.function == "take") return run_gather(job);
  return job.function == "searchsorted" ? run_search(job) : run_mask(job);
}

}  // namespace crunch::bench
