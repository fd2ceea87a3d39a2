#include "crunch/job/verify.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "crunch/sys/failure.hpp"

namespace crunch::job {
namespace {

/// The elements of the chunks that one item lies in, which are what it costs.
Index item_elements(const graph::Grid& grid, Shape grain) {
  grain.back() = grid.region().count.back();
  return std::max<Index>(element_count(grid.main_array().largest(grain)), 1);
}

std::vector<Region> sampled_items(const Region& share, Index elements) {
  constexpr Index most_items = 16;
  constexpr Index most_elements = 1 << 22;
  const Index items = share.size() > 0 ? graph::items_in(share) : 0;
  const Index count = std::min(items, std::clamp<Index>(most_elements / elements, 2, most_items));
  std::vector<Region> sample;
  for (Index i = 0; i < count; ++i)
    sample.push_back(graph::item_at(share, (items - 1) * i / std::max<Index>(count - 1, 1)));
  return sample;
}

/// The `part` of `input`, as an array of its own. A small one is read at once, and a large one as it is asked
/// for.
graph::ItemArray item_array(const Input& input, const Region& part, const Written& written, bool is_small) {
  for (DatasetSource* dataset : input.datasets) dataset->expect(part, {.spill_path = written.spill_path}, {});
  if (is_small) return graph::array_of(part.count, input.values(part));
  return {part.count, [=](const Region& region) { return input.values(part.part(region)); }};
}

class Verifier {
 public:
  Verifier(const Schedule& schedule, const Inputs& inputs, const Written& written)
      : schedule_(schedule), inputs_(inputs), written_(written), node_(*schedule.graph.calls()[0].node) {
    for (const graph::Binding& result : node_.grid().results) {
      Input& stored = results_.emplace_back();
      for (Index parts = 0; parts < result.type.parts(); parts += datasets_.back().element().parts()) {
        stored.datasets.push_back(&datasets_.emplace_back(
            h5::Address{written.file.path(), written.arrays[datasets_.size()].path, ""}));
      }
    }
  }

  /// Whether several items may be in memory at once.
  [[nodiscard]] bool has_small_items() const {
    constexpr Index most_elements = 1 << 18;
    Shape tile(node_.grid().batch.size(), 1);
    tile.push_back(node_.grid().region().count.back());
    Index elements = 0;
    for (const graph::Binding& array : schedule_.passes[0].arrays)
      elements += element_count(array.largest(tile));
    return elements <= most_elements;
  }

  /// `place` is in the pass's grid, which lacks a sum that is too short to cut.
  [[nodiscard]] Verdict check(const Region& place, bool is_small) {
    const Region item = schedule_.passes[0].steps[0].place.part(place);
    if (has_failed_at(item)) return {.items = 1};
    return verdict_on(node_.verify(sample_at(item, is_small)),
                      "item " + to_string(graph::batch_of(item).start));
  }

 private:
  [[nodiscard]] bool has_failed_at(const Region& item) const {
    if (!node_.grid().outcomes) return false;
    const Region part = node_.grid().outcomes->part(item);
    std::vector<Outcome> found(part.size());
    written_.map.outcomes(written_.file, 0).read(select(part), reinterpret_cast<std::byte*>(found.data()));
    return std::ranges::any_of(found, [](Outcome outcome) { return has_failed(outcome); });
  }

  [[nodiscard]] graph::Sample sample_at(const Region& item, bool is_small) {
    const std::scoped_lock lock(reading_);
    const graph::Grid& grid = node_.grid();
    graph::Sample sample;
    sample.item = item;
    for (std::size_t i = 0; i < grid.operands.size(); ++i) {
      sample.inputs.push_back(
          item_array(inputs_.streamed()[i], grid.operands[i].part(item), written_, is_small));
    }
    for (std::size_t i = 0; i < results_.size(); ++i) {
      const Region part = grid.results[i].part(item).within(schedule_.held(schedule_.passes[0].writes[i]));
      sample.results.push_back(item_array(results_[i], part, written_, is_small));
    }
    return sample;
  }

  const Schedule& schedule_;
  const Inputs& inputs_;
  const Written& written_;
  const graph::Node& node_;
  std::deque<DatasetSource> datasets_;
  std::vector<Input> results_;
  /// A dataset expects one item at a time.
  std::mutex reading_;
};

}  // namespace

Verdict& Verdict::operator+=(const Verdict& other) {
  error = std::max(error, other.error);
  tolerance = std::max(tolerance, other.tolerance);
  items += other.items;
  values += other.values;
  return *this;
}

Verdict verdict_on(const graph::Deviation& deviation, const std::string& item) {
  if (deviation.error() > deviation.tolerance) {
    throw sys::Failure(sys::ExitCode::mismatch,
                       fmt::format("--verify failed: {} has a relative error of {:.2g}, and {:.2g} is "
                                   "allowed; nothing was published",
                                   item, deviation.error(), deviation.tolerance));
  }
  return {deviation.error(), deviation.tolerance, 1, deviation.values};
}

Verdict verify(const Schedule& schedule, const Inputs& inputs, const Written& written,
               sys::ThreadPool& pool) {
  const graph::Pass& pass = schedule.passes[0];
  Verifier verifier(schedule, inputs, written);
  const auto items =
      sampled_items(schedule.shares[0], item_elements(pass.grid, grain_of(schedule, pass, inputs)));
  std::vector<Verdict> verdicts(items.size());
  if (verifier.has_small_items()) {
    pool.for_each(std::ssize(items), [&](Index i) { verdicts[i] = verifier.check(items[i], true); });
  } else {
    for (std::size_t i = 0; i < items.size(); ++i) verdicts[i] = verifier.check(items[i], false);
  }
  Verdict all;
  for (const Verdict& verdict : verdicts) all += verdict;
  return all;
}

}  // namespace crunch::job
