#include "crunch/image/detail/stages.hpp"

#include <algorithm>

namespace crunch::detail {
namespace {

/// The number of axes that `footprint` runs along.
Index spanned_axes(const Footprint& footprint) {
  return std::ranges::count_if(footprint.shape, [](Index extent) { return extent > 1; });
}

/// One term for each of its elements, in order.
Stage plain_stage(const Footprint& footprint, const NeighbourhoodOptions& options) {
  const Shape strides = dense_strides(options.window());
  const Index size = element_count(footprint.shape);
  Stage stage{.divisor = options.statistic == Statistic::mean ? static_cast<double>(size) : 1};
  for (Index i = 0; i < size; ++i) {
    Index place = 0;
    Index rest = i;
    for (Index axis = std::ssize(strides) - 1; axis >= 0; rest /= footprint.shape[axis--])
      place += rest % footprint.shape[axis] * strides[axis];
    stage.reach = static_cast<int>(place);
    if (i == 1) stage.step = stage.reach;
    const double weight = footprint.weights.empty() ? 1 : footprint.weights[i];
    if (weight != 0 || options.statistic == Statistic::weighted_sum)
      stage.terms.push_back({stage.reach, 0, weight});
  }
  return stage;
}

bool has_symmetry(const Stage& stage, double sign) {
  const auto half = std::ssize(stage.terms) / 2;
  return half > 0 && stage.terms.size() % 2 == 1 &&
         std::equal(stage.terms.begin(), stage.terms.begin() + half, stage.terms.rbegin(),
                    [&](const Term& a, const Term& b) { return a.weight == sign * b.weight; });
}

/// The order of SciPy's `correlate1d`. An integer result is truncated, so its last bit decides between 99 and
/// 100.
Stage in_line_order(Stage stage) {
  const std::vector<Term> terms = stage.terms;
  const int half = static_cast<int>(terms.size() / 2);
  stage.sign = has_symmetry(stage, 1) ? 1 : -1;
  if (!has_symmetry(stage, stage.sign)) {
    std::rotate(stage.terms.begin(), stage.terms.end() - 1, stage.terms.end());
    return stage;
  }
  stage.pairs = half;
  stage.terms = {terms[half]};
  for (int i = 0; i < half; ++i)
    stage.terms.push_back({terms[i].offset, terms[2 * half - i].offset, terms[i].weight});
  return stage;
}

/// Tells each term how many follow it in a run. A run ends with a row of the footprint, or at a gap.
Stage in_runs(Stage stage, const Footprint& footprint) {
  const auto last =
      std::find_if(footprint.shape.rbegin(), footprint.shape.rend(), [](Index n) { return n > 1; });
  for (Index i = std::ssize(stage.terms) - 1; i >= 0; --i) {
    const bool goes_on = i + 1 < std::ssize(stage.terms) &&
                         stage.terms[i + 1].offset == stage.terms[i].offset + stage.step &&
                         stage.terms[i + 1].offset / stage.step % *last != 0;
    stage.terms[i].second = goes_on ? stage.terms[i + 1].second + 1 : 1;
  }
  return stage;
}

/// A long mean in about twice the root of its terms: sums of a few neighbours, and then the sum of such sums
/// and of the elements that are left over.
std::vector<Stage> two_level_mean(const Stage& plain) {
  const auto size = static_cast<int>(plain.terms.size());
  const auto group = static_cast<int>(std::sqrt(size));
  const Stage groups{.terms = {plain.terms.begin(), plain.terms.begin() + group},
                     .reach = (group - 1) * plain.step};
  Stage total{.reach = plain.reach - groups.reach, .divisor = plain.divisor, .from_box = size % group};
  for (int i = 0; i + group <= size; i += group) total.terms.push_back(plain.terms[i]);
  total.terms.insert(total.terms.end(), plain.terms.end() - total.from_box, plain.terms.end());
  return {groups, total};
}

Stages sum_stages(Type type, const NeighbourhoodOptions& options, const Machine& machine, bool is_direct) {
  constexpr std::size_t longest_plain_mean = 32;
  std::vector<Stage> list;
  for (const Footprint& footprint : options.footprints) list.push_back(plain_stage(footprint, options));
  const bool is_line = spanned_axes(options.footprints[0]) == 1;
  if (options.statistic == Statistic::mean && type.is_double && !options.truncates && !is_direct && is_line &&
      list.size() == 1 && list[0].terms.size() > longest_plain_mean)
    return {TileMethod::sums, two_level_mean(list[0])};

  // In single precision the order of a sum in double hardly ever shows. But only pairs give a derivative of
  // exactly zero where the data is flat.
  const bool has_runs = !machine.is_cpu && !type.is_double && !is_direct && !options.truncates &&
                        std::ranges::none_of(list, [&](const Stage& stage) {
                          return stage.step == 0 || (is_line && has_symmetry(stage, -1));
                        });
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (has_runs) {
      list[i] = in_runs(list[i], options.footprints[i]);
    } else if (is_line && options.statistic != Statistic::sparse_sum) {
      list[i] = in_line_order(list[i]);
    }
  }
  return {has_runs ? TileMethod::run_sums : TileMethod::sums, list};
}

/// The extreme of a line is that of up to four shorter ones, which may overlap: 4 elements, then 16, then 64.
void add_line_extremes(const Stage& plain, std::vector<Stage>& list) {
  const auto size = static_cast<int>(plain.terms.size());
  for (int covered = 1; covered < size;) {
    const int next = size <= 6 * covered ? size : 4 * covered;
    Stage& stage = list.emplace_back(Stage{.reach = (next - covered) * plain.step});
    for (int i = 0; i < next; i += covered) stage.terms.push_back(plain.terms[std::min(i, next - covered)]);
    covered = next;
  }
}

Stages extreme_stages(const NeighbourhoodOptions& options, bool is_direct) {
  std::vector<Stage> list;
  for (const Footprint& footprint : options.footprints) {
    const Stage plain = plain_stage(footprint, options);
    if (footprint.weights.empty() && spanned_axes(footprint) == 1 && !is_direct) {
      add_line_extremes(plain, list);
    } else {
      list.push_back(plain);
    }
  }
  return {TileMethod::extremes, list};
}

/// Bisection takes a time in proportion to the terms, their bits and their share of a vector.
bool slides_faster(const Stage& runs, Type type) {
  const Index rows = std::ranges::count(runs.terms, 1, &Term::second);
  return std::ssize(runs.terms) * (type.bytes() == 8 ? 4 : 1) > 24 + 8 * rows;
}

Stages rank_stages(Type type, const NeighbourhoodOptions& options, const Machine& machine, bool is_direct) {
  using enum TileMethod;
  const Footprint& footprint = options.footprints[0];
  Stage stage = plain_stage(footprint, options);
  const Index size = std::ssize(stage.terms);
  if (is_direct) return {bisection, {stage}};
  for (const auto& [side, method] : {std::pair{3, median_3x3}, {5, median_5x5}, {7, median_7x7}}) {
    const bool is_square = std::ranges::count(footprint.shape, side) == 2 && spanned_axes(footprint) == 2;
    // The 49 keys of 64 bits would not fit the registers.
    if (!is_square || size != Index{side} * side || options.rank != size / 2 ||
        (side == 7 && type.bytes() == 8))
      continue;
    stage.step = stage.terms[side].offset;
    return {method, {stage}};
  }
  if (size <= 32) return {size <= 9 ? network_9 : network_32, {stage}};
  stage = in_runs(stage, footprint);
  return {machine.is_cpu && slides_faster(stage, type) ? sliding_ranks : bisection, {stage}};
}

}  // namespace

Stages stages_for(Type type, const NeighbourhoodOptions& options, const Machine& machine, bool is_direct) {
  if (options.is_sum()) return sum_stages(type, options, machine, is_direct);
  return options.statistic == Statistic::rank ? rank_stages(type, options, machine, is_direct)
                                              : extreme_stages(options, is_direct);
}

}  // namespace crunch::detail
