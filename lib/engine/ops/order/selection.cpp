// Items that memory can't hold are selected from in stages, one for each round of a DigitSearch. A round is a
// long sum with a tiny result, so it streams, resumes and is shared by ranks as any other. Both ways are
// exact.

#include "engine/ops/order/selection.hpp"

#include "crunch/selection/select.hpp"
#include "engine/ops/launcher_kernel.hpp"
#include "engine/references/order/ranks.hpp"

namespace crunch::ops {
namespace {

graph::Values all_values(const graph::ItemArray& array) { return array.values(whole(array.shape)); }

/// Round 0 takes the terms and the ranks. The others take the progress so far, and the terms.
class SelectionRoundNode final : public graph::Node {
 public:
  SelectionRoundNode(const graph::Grid& whole, const Items& ranks, const SelectOptions& options,
                     int digit_bits, int round)
      : ranks_(ranks), options_(options), digit_bits_(digit_bits), round_(round) {
    grid_ = whole;
    grid_.sum = {options.terms, DigitSearch::block};
    grid_.operands[0].ties.back().axis = grid_.summed_axis();
    graph::Binding progress = whole.results[0];
    progress.type = dtype::uint64;
    progress.shape.back() = sizeof(DigitSearch::Progress) / sizeof(std::uint64_t);
    if (round > 0) grid_.operands = {progress, grid_.operands[0]};
    if (unknown_bits() > 0) grid_.results = {progress};
  }

  [[nodiscard]] std::string settings() const override {
    return to_string({options_.spreads_nan, digit_bits_, round_});
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return std::make_unique<LauncherKernel<DigitSearch, SelectionRoundNode, ByItems>>(*this, ByItems{},
                                                                                      options_, digit_bits_);
  }

  void launch(const DigitSearch& search, const ExecutionSpace& space, const graph::Slab& slab) const {
    DigitSearch::Step step{
        round_, slab.operands[terms_operand()].data, slab.region.count.back(), slab.region.start.back(), {}};
    if (round_ == 0) {
      step.ranks = ranks_.view<const Index>(slab.operands[1], slab.region);
    } else {
      step.ranks = dense<const Index>(nullptr, {graph::items_in(slab.region), options_.queries});
      step.before = static_cast<const DigitSearch::Progress*>(slab.operands[0].data);
    }
    search(space, step, slab.results[0].data);
  }

  [[nodiscard]] graph::Deviation verify(const graph::Sample& item) const override {
    reference::Selected selected{options_.type,  options_.spreads_nan,       {}, {},
                                 unknown_bits(), all_values(item.results[0])};
    (round_ == 0 ? selected.ranks : selected.before) = all_values(item.inputs[1 - terms_operand()]);
    return reference::check_selection(item.inputs[terms_operand()], selected);
  }

 private:
  [[nodiscard]] int terms_operand() const { return round_ == 0 ? 0 : 1; }

  /// Of the keys, after this round.
  [[nodiscard]] int unknown_bits() const {
    return std::max(8 * static_cast<int>(options_.type.bytes()) - (round_ + 1) * digit_bits_, 0);
  }

  Items ranks_;
  SelectOptions options_;
  int digit_bits_;
  int round_;
};

class SelectionNode final : public graph::Node {
 public:
  SelectionNode(const Value& x, const Value& ranks, const SelectionSettings& settings)
      : x_{x.shape, {settings.axis}, x.name},
        ranks_{ranks.shape, {static_cast<int>(ranks.shape.size()) - 1}, ranks.name},
        options_{x.type, x_.extent(0), ranks_.extent(0), settings.spreads_nan},
        interleaved_(settings.interleaved) {
    grid_ = item_grid({x_, ranks_}, {result_items(x_.batch(), {options_.queries, 2})}, x.type);
    grid_.operands[1].type = dtype::int64;
  }

  [[nodiscard]] std::string settings() const override {
    return to_string({x_.axes[0], options_.spreads_nan});
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return std::make_unique<LauncherKernel<Select, SelectionNode, ByItems>>(*this, ByItems{}, options_);
  }

  void launch(const Select& select, const ExecutionSpace& space, const graph::Slab& slab) const {
    select(space, x_.view<const void>(slab.operands[0], slab.region),
           ranks_.view<const Index>(slab.operands[1], slab.region), slab.results[0].data);
  }

  [[nodiscard]] graph::Deviation verify(const graph::Sample& item) const override {
    return reference::check_selection(item.inputs[0], {options_.type,
                                                       options_.spreads_nan,
                                                       all_values(item.inputs[1]),
                                                       {},
                                                       0,
                                                       all_values(item.results[0])});
  }

  [[nodiscard]] std::vector<graph::NodeStage> stages_within(Index memory) const override {
    const bool is_long = options_.terms > 4 * DigitSearch::block && x_.axes[0] + 1 == std::ssize(x_.shape);
    const bool fits = options_.terms * options_.type.bytes() <= memory / 8 / items_at_once() &&
                      options_.terms <= max_select_terms;
    if (!is_long || fits) return {};
    const int digit_bits = digit_bits_within(memory);
    std::vector<graph::NodeStage> stages;
    for (int round = 0; round < DigitSearch::rounds(options_.type, digit_bits); ++round)
      stages.push_back({std::make_shared<SelectionRoundNode>(grid_, ranks_, options_, digit_bits, round),
                        {round == 0 ? 1 : 0}});
    return stages;
  }

 private:
  /// The items that a slab must have, to be read in long runs.
  [[nodiscard]] Index items_at_once() const { return std::clamp<Index>(interleaved_, 1, 1024); }

  /// Wider digits save reads of the terms. Their counts must be small beside those, and the journal saves
  /// them every second. No two widths here take the same number of rounds.
  [[nodiscard]] int digit_bits_within(Index memory) const {
    const Index most_bytes = std::min<Index>(memory / 4, 128 << 20) / items_at_once();
    for (const int bits : {16, options_.type.bytes() == 8 ? 13 : 11, 11}) {
      if (options_.terms >= Index{16} << bits &&
          DigitSearch(options_, bits, Machine{}).bytes(1) <= most_bytes)
        return bits;
    }
    return 8;
  }

  Items x_;
  Items ranks_;
  SelectOptions options_;
  Index interleaved_;
};

}  // namespace

NodePointer make_selection(const Value& x, const Value& ranks, const SelectionSettings& settings) {
  return std::make_unique<SelectionNode>(x, ranks, settings);
}

}  // namespace crunch::ops
