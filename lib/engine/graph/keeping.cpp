// Each pass is settled by itself, from the results backwards. If its smallest slab is too large, an obstacle
// is kept, and becomes the target of an earlier pass. A draft looks only a little way back at first, and
// further only while all is well. So a pass costs time in proportion to its own calls, and not to all before
// it.

#include "engine/graph/keeping.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "engine/graph/bottlenecks.hpp"
#include "engine/graph/repeats.hpp"

namespace crunch::graph {
namespace {

constexpr std::size_t first_horizon = 16;
constexpr std::size_t horizon_growth = 8;
constexpr std::size_t most_remedies = 6;

/// The first of the `remedies`, which are ordered by their bytes. Many of that size come from a loop, such as
/// one that sums each of 2000 rows. They are all taken at once, since each would else cost a draft of them
/// all.
Calls smallest_of(const std::multimap<double, const Calls*>& remedies) {
  const auto [first, end] = remedies.equal_range(remedies.begin()->first);
  if (static_cast<std::size_t>(std::distance(first, end)) <= most_remedies) return *first->second;
  Calls calls;
  for (const auto& [bytes, remedy] : std::ranges::subrange(first, end))
    calls.insert(remedy->begin(), remedy->end());
  return calls;
}

/// The users of a preparation may end up in as many passes, each of which would repeat it. A large one is
/// still repeated for a few.
void keep_shared_preparations(Drafter& drafter) {
  constexpr int few = 8;
  const Graph& graph = drafter.graph();
  std::map<CallId, int> users;
  for (const Call& call : graph.calls()) {
    for (const ValueId operand : call.operands) {
      const auto origin = graph.origin(operand);
      if (origin && graph.calls()[*origin].node->is_preparation()) ++users[*origin];
    }
  }
  for (const auto& [call, count] : users) {
    const bool is_small = drafter.is_comfortable(static_cast<Index>(result_bytes(graph, {call})));
    if (count > (is_small ? 2 : few)) drafter.is_kept[call] = true;
  }
}

class Keeper {
 public:
  explicit Keeper(Drafter& drafter) : drafter_(drafter), graph_(drafter.graph()), repeats_(drafter) {}

  std::vector<Draft> run(const std::vector<CallId>& outputs) {
    settle_all(outputs);
    // A value that was kept late shortens passes that were settled before. Their new drafts can keep more.
    is_revising_ = true;
    for (std::vector<CallId> stale = outdated(); !stale.empty(); stale = outdated()) {
      for (const CallId call : stale) settled_.erase(call);
      const auto is_kept = [&](CallId call) -> bool { return drafter_.is_kept[call]; };
      for (const CallId call : stale | std::views::filter(is_kept)) settle(call);
      std::erase_if(stale, is_kept);
      settle_all(stale);
    }
    // A later draft may no longer read what an earlier one kept.
    std::vector<Draft> drafts;
    Calls wanted(outputs.begin(), outputs.end());
    for (auto& [call, settled] : std::views::reverse(settled_)) {
      if (!wanted.contains(call)) continue;
      wanted.merge(sources_of(settled.draft.pass));
      drafts.push_back(std::move(settled.draft));
    }
    std::ranges::reverse(drafts);
    return drafts;
  }

 private:
  struct Settled {
    Draft draft;
    /// The number of passes that must run one after another before it.
    int level = 0;
  };

  struct Waiting {
    CallId target = 0;
    std::size_t horizon = first_horizon;
    /// Its draft from before its sources were settled, if that needed nothing more to be kept.
    std::optional<Draft> draft{};
  };

  /// Returns whether there are any.
  bool keep(const Calls& calls, bool is_kept = true) {
    for (const CallId call : calls) drafter_.is_kept[call] = is_kept;
    return !calls.empty();
  }

  /// Whether the `draft` for the call `own` computes what is now kept.
  [[nodiscard]] bool is_outdated(const Draft& draft, CallId own) const {
    return std::ranges::any_of(draft.pass.steps, [&](const Step& step) {
      return step.call && step.call != own && drafter_.is_kept[*step.call];
    });
  }

  /// The calls of the drafts that compute what is now kept.
  [[nodiscard]] std::vector<CallId> outdated() const {
    std::vector<CallId> calls;
    for (const auto& [call, settled] : settled_) {
      if (is_outdated(settled.draft, call))
        calls.insert(calls.end(), settled.draft.calls.begin(), settled.draft.calls.end());
    }
    return calls;
  }

  void settle_all(const std::vector<CallId>& outputs) {
    for (const std::vector<CallId>& group : drafter_.alike(outputs)) {
      if (settle_together(group)) continue;
      for (const CallId output : group) settle(output);
    }
  }

  /// Many outputs often share most of their calls, which are then traced once for them all.
  bool settle_together(const std::vector<CallId>& outputs) {
    constexpr std::size_t few = 8;
    if (outputs.size() <= few) return false;
    Draft all = drafter_.draft(outputs);
    if (!all.needs.empty() || !drafter_.is_comfortable(all.bytes)) return false;
    for (const CallId source : sources_of(all.pass)) settle(source);
    record(std::move(all));
    return true;
  }

  /// Keeps all that helps the pass of `last`, and settles the passes that it reads from and then itself.
  void settle(CallId last) {
    for (std::vector<Waiting> waiting{{last}}; !waiting.empty();) {
      Waiting& next = waiting.back();
      if (settled_.contains(next.target)) {
        waiting.pop_back();
        continue;
      }
      const bool is_drafted = next.draft && !is_outdated(*next.draft, next.target);
      Draft own = is_drafted ? std::move(*next.draft) : drafter_.draft({next.target}, next.horizon);
      next.draft.reset();
      if (!is_drafted && keep(to_keep(own, next.horizon))) {
        // A draft that joins a thousand rows costs a thousand steps anyway. With a near horizon, there would
        // be such a draft for each few rows that need something kept.
        if (own.is_cut_short && own.pass.reads.size() > first_horizon * horizon_growth)
          next.horizon = std::max(next.horizon, own.pass.reads.size() * horizon_growth);
        continue;
      }
      // The earliest source goes first, so that what it keeps shortens the drafts of the others.
      const std::size_t count = waiting.size();
      const Calls sources = sources_of(own.pass);
      for (const CallId source : std::views::reverse(sources)) {
        if (!settled_.contains(source)) waiting.push_back({source});
      }
      if (waiting.size() > count) {
        if (!own.is_cut_short) waiting[count - 1].draft = std::move(own);
      } else if (own.is_cut_short) {
        waiting.back().horizon *= horizon_growth;
      } else if (is_revising_ || !keep(repeats_.worth_keeping(own.pass, level_of(own.pass)))) {
        record(std::move(own));
      }
    }
  }

  /// The kept calls whose results it reads.
  [[nodiscard]] Calls sources_of(const Pass& pass) const {
    Calls sources;
    for (const ValueId value : pass.reads) {
      const auto origin = graph_.origin(value);
      if (origin && drafter_.is_kept[*origin]) sources.insert(*origin);
    }
    return sources;
  }

  [[nodiscard]] int level_of(const Pass& pass) const {
    int level = 0;
    for (const CallId source : sources_of(pass)) level = std::max(level, settled_.at(source).level + 1);
    return level;
  }

  void record(Draft own) {
    const int level = level_of(own.pass);
    repeats_.note(own.pass, level);
    // A call comes after its operands, so the last call puts a draft after all that it reads from.
    const CallId last = std::ranges::max(own.calls);
    settled_[last] = {std::move(own), level};
  }

  [[nodiscard]] bool halves_slab(const Calls& kept, const Draft& now, std::size_t horizon) {
    keep(kept);
    const Index then = drafter_.draft(now.calls, horizon).bytes;
    keep(kept, false);
    return then <= now.bytes / 2;
  }

  /// The total of a stack of frames needs a whole block of them in each slab, unless the frames' own totals
  /// are kept. Sums of one size are tried together, since a variance has two.
  [[nodiscard]] Calls short_sums_to_keep(const Draft& now, std::size_t horizon) {
    std::map<double, Calls> by_bytes;
    for (const CallId sum : now.short_sums) {
      if (std::ranges::count(now.calls, sum) == 0) by_bytes[result_bytes(graph_, {sum})].insert(sum);
    }
    for (const Calls& sums : by_bytes | std::views::values | std::views::take(most_remedies)) {
      if (!is_small_beside(result_bytes(graph_, sums), read_bytes(now.pass))) break;
      if (halves_slab(sums, now, horizon)) return sums;
    }
    return {};
  }

  /// The calls whose results should be kept next. Empty once no more would help.
  [[nodiscard]] Calls to_keep(const Draft& now, std::size_t horizon) {
    if (!now.needs.empty() || drafter_.is_comfortable(now.bytes)) return now.needs;
    std::multimap<double, const Calls*> remedies;
    for (const Calls& remedy : now.remedies) remedies.emplace(result_bytes(graph_, remedy), &remedy);
    std::size_t tried = 0;
    for (const auto& [bytes, remedy] : remedies) {
      // If the slab fits the memory already, only a small value is worth keeping to shrink it.
      if (drafter_.fits(now.bytes) && !is_small_beside(bytes, read_bytes(now.pass))) break;
      // Single sums can be many, and must not crowd out the obstacles of an axis.
      if (remedy->size() == 1 && ++tried > most_remedies) continue;
      if (halves_slab(*remedy, now, horizon)) return *remedy;
    }
    if (drafter_.fits(now.pass.slab_bytes(now.pass.grid.smallest_tile())))
      return short_sums_to_keep(now, horizon);
    if (!remedies.empty()) return smallest_of(remedies);
    Calls operands;
    for (const ValueId operand : graph_.calls()[now.calls[0]].operands) {
      const auto origin = graph_.origin(operand);
      if (origin && !drafter_.is_kept[*origin]) operands.insert(*origin);
    }
    return operands;
  }

  Drafter& drafter_;
  const Graph& graph_;
  /// By their last call.
  std::map<CallId, Settled> settled_;
  Repeats repeats_;
  /// Whether passes are being settled for the second time, and so would seem to repeat themselves.
  bool is_revising_ = false;
};

}  // namespace

std::vector<Draft> choose_what_to_keep(Drafter& drafter, const std::vector<CallId>& outputs) {
  keep_shared_preparations(drafter);
  keep_bottlenecks(drafter);
  return Keeper(drafter).run(outputs);
}

}  // namespace crunch::graph
