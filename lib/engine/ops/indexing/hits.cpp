#include "engine/ops/indexing/hits.hpp"

#include <fmt/core.h>

#include "crunch/indexing/hits.hpp"
#include "engine/ops/indexing/watched_kernel.hpp"
#include "engine/ops/unplanned_kernel.hpp"
#include "engine/references/indexing.hpp"

namespace crunch::ops {
namespace {

Segments segments_of(const MaskCut& cut) { return {cut.line, cut.rows * cut.row}; }

class HitCountsNode final : public graph::Node {
 public:
  explicit HitCountsNode(const Value& mask) : cut_(mask.shape) {
    grid_.batch.assign(mask.shape.begin(), mask.shape.begin() + cut_.axis);
    grid_.batch.push_back(segments_of(cut_).per_line());
    grid_.operands = {graph::along_first_axes(mask.shape, grid_.batch.size(), dtype::boolean)};
    grid_.operands[0].ties[cut_.axis].links = {
        {.step = cut_.rows, .last = cut_.rows - 1, .extent = mask.shape[cut_.axis]}};
    grid_.results = {graph::along_first_axes(grid_.batch, grid_.batch.size(), dtype::int64)};
  }

  [[nodiscard]] std::string settings() const override { return ""; }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return std::make_unique<UnplannedKernel<HitCountsNode>>(*this, "count of hits");
  }

  void launch(const ExecutionSpace& space, const graph::Slab& slab) const {
    const Segments held{slab.operands[0].shape[cut_.axis] * cut_.row, segments_of(cut_).length};
    count_hits(space, {static_cast<const std::uint8_t*>(slab.operands[0].data), held, slab.region.size()},
               static_cast<Index*>(slab.results[0].data));
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    return reference::check_hit_count(item.inputs[0], item.results[0]);
  }

 private:
  MaskCut cut_;
};

class HitsNode final : public graph::Node {
 public:
  HitsNode(HitUse use, Type type, HitRuns runs)
      : use_(use), runs_(std::move(runs)), cut_(runs_.truths->shape()) {
    grid_.batch = {runs_.truths->size()};
    grid_.operands = {bound(runs_.truths, dtype::boolean), bound(runs_.ranks, dtype::int64)};
    grid_.results = {bound(runs_.hits, type)};
    if (use != HitUse::list) grid_.operands.push_back(bound(runs_.truths, type));
    if (use == HitUse::place)
      grid_.operands.push_back(std::exchange(grid_.results[0], bound(flat_runs(), type)));
  }

  [[nodiscard]] HitUse use() const { return use_; }

  [[nodiscard]] std::string settings() const override {
    return fmt::format("{} {} {}", static_cast<int>(use_), runs_.ranks->digest(), runs_.hits->digest());
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    constexpr std::array names{"list of hits", "selection by a mask", "assignment by a mask"};
    return std::make_unique<WatchedKernel<HitsNode>>(*this, names[static_cast<int>(use_)]);
  }

  void launch(const ExecutionSpace& space, const graph::Slab& slab, Fault* fault) const {
    const graph::Range ranks = runs_.ranks->around({slab.region.start[0], slab.region.count[0]});
    const CountedMask mask{{static_cast<const std::uint8_t*>(slab.operands[0].data), segments_of(cut_),
                            ranks.count - 1, ranks.start, origin_of(slab.region)},
                           static_cast<const Index*>(slab.operands[1].data),
                           fault};
    const Index bytes = grid_.results[0].type.bytes();
    void* const out = slab.results[0].data;
    if (use_ == HitUse::list) return list_hits(space, mask, static_cast<Index*>(out));
    if (use_ == HitUse::select) return select_hits(space, mask, bytes, slab.operands[2].data, out);
    place_hits(space, mask, bytes, slab.operands[3].data, slab.operands[2].data, out);
  }

  [[noreturn]] static void refuse(Index /*segment*/) {
    throw SystemError("a mask changed between two passes");
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    const graph::Range own = run_at(item.item.start[0]);
    const Index origin = origin_of(item.item);
    return reference::check_hits({item.inputs[0], {own.start - origin, own.count}, origin},
                                 use_ == HitUse::list ? nullptr : &item.inputs[2],
                                 use_ == HitUse::place ? &item.inputs[3] : nullptr, item.results[0]);
  }

  void name_axes(const std::vector<Axes>& operands, std::vector<Axes>& results) const override {
    if (use_ != HitUse::select || operands[2].size() > 1) return;
    results[0][0] = operands[2][0].resized(results[0][0].length);
    results[0][0].is_rearranged = true;
  }

 private:
  [[nodiscard]] static graph::Binding bound(const RunsPointer& runs, Type type) {
    graph::Binding array = graph::along_first_axes(runs->shape(), 0, type);
    tie_by_runs(array, 0, 0, runs);
    return array;
  }

  /// The flat elements of a place's segments. The box that holds them may have more.
  [[nodiscard]] graph::Range run_at(Index place) const {
    const graph::Range ranks = (*runs_.ranks)[place];
    return cut_.run_of(ranks.start).around(cut_.run_of(ranks.start + ranks.count - 2));
  }

  [[nodiscard]] RunsPointer flat_runs() const {
    std::vector<graph::Range> runs;
    for (Index place = 0; place < runs_.ranks->size(); ++place) runs.push_back(run_at(place));
    return std::make_shared<graph::Runs>(std::move(runs), Shape{element_count(runs_.truths->shape())});
  }

  [[nodiscard]] Index origin_of(const Region& slab) const {
    return runs_.truths->around({slab.start[0], slab.count[0]}).start;
  }

  HitUse use_;
  HitRuns runs_;
  MaskCut cut_;
};

}  // namespace

MaskCut::MaskCut(const Shape& mask) : axis(static_cast<int>(mask.size()) - 1) {
  while (axis > 0 && row * mask[axis] <= max_segment_length) row *= mask[axis--];
  rows = max_segment_length / row;
  line = row * mask[axis];
}

graph::Range MaskCut::run_of(Index segment) const {
  const Index start = segments_of(*this).start_of(segment);
  return {start, segments_of(*this).start_of(segment + 1) - start};
}

NodePointer make_hit_counts(const Value& mask) { return std::make_unique<HitCountsNode>(mask); }

NodePointer make_hits(HitUse use, Type type, const HitRuns& runs) {
  return std::make_unique<HitsNode>(use, type, runs);
}

std::optional<HitUse> hit_use_of(const graph::Node& node) {
  const auto* const hits = dynamic_cast<const HitsNode*>(&node);
  return hits != nullptr ? std::optional(hits->use()) : std::nullopt;
}

}  // namespace crunch::ops
