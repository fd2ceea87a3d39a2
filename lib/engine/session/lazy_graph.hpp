#pragma once

#include <unordered_map>

#include "engine/job/schedule.hpp"
#include "engine/language/graph_builder.hpp"
#include "engine/session/backlog.hpp"
#include "engine/session/history.hpp"
#include "engine/session/in_slabs.hpp"
#include "engine/session/running_totals.hpp"
#include "engine/session/session.hpp"

namespace crunch::session {

/// What is left to do for some results, as a job takes it.
struct Remainder {
  job::Task task;
  /// The part of --memory that the session's values leave to the job.
  Index memory = 0;
  std::vector<job::Input> inputs{};
  /// What those lie in, and the files that the known values came from.
  std::vector<std::shared_ptr<Stored>> stored{};
  std::vector<std::shared_ptr<const job::Inputs>> files{};

  /// It is a `job::MakeTask`.
  job::Task operator()(job::Inputs& of_job) const;
};

/// A graph that grows, with the elements of its inputs and of the values that have been computed. It holds
/// those as long as `Uses` says that they may be needed.
class LazyGraph final : public language::Answerer {
 public:
  LazyGraph(Store& store, const job::JobOptions& options, bool is_double);
  LazyGraph(const LazyGraph&) = delete;
  LazyGraph& operator=(const LazyGraph&) = delete;

  [[nodiscard]] language::Builder& builder() { return builder_; }

  /// Each adds an input, which the caller must hold before it releases anything.
  [[nodiscard]] language::Object add_dataset(const std::shared_ptr<job::Inputs>& files, std::size_t number);
  /// The same, before `language::as_dense`.
  [[nodiscard]] language::Array add_input(const std::shared_ptr<job::Inputs>& files, std::size_t number);
  [[nodiscard]] language::Array add_copy(const Buffer& on_host);
  [[nodiscard]] language::Array add_borrowed(const Buffer& on_device);
  [[nodiscard]] language::Array add_stored(std::shared_ptr<Stored> stored);

  /// Puts copies in place of the datasets of a `file` that is about to change.
  void copy_datasets_of(const std::string& file);

  /// `array` after `array[key] = value`.
  [[nodiscard]] language::Array assigned(const language::Array& array, const language::Object& key,
                                         const language::Object& value);

  /// Makes a call, and notes it in case it is a round of a loop.
  [[nodiscard]] language::Object recorded(Loops::Call call);

  [[nodiscard]] const Loops& loops() const { return loops_; }
  [[nodiscard]] RunningTotals& totals() { return totals_; }

  void hold(graph::ValueId value);
  void release(graph::ValueId value);
  [[nodiscard]] bool is_empty() const { return holds_.empty(); }
  [[nodiscard]] int wants(graph::ValueId value) const { return uses_.wants(value); }

  /// The elements of `values`, which the caller holds. Those that aren't known are computed in one stream.
  [[nodiscard]] std::vector<std::shared_ptr<Stored>> elements_of(const std::vector<graph::ValueId>& values);

  /// The first two hold the value until the next `release`, by when the call that asked has results which
  /// hold what they need of it. What they throw is an Error.
  void expect_use(graph::ValueId value) override;
  void keep(graph::ValueId value) override;
  void copy_out(graph::ValueId value, Index offset, std::span<std::byte> to) override;
  [[nodiscard]] bool is_at_hand(graph::ValueId value) const override;

  /// An input in the very memory of the `known` value, which is on the device. The value is then unknown
  /// again.
  [[nodiscard]] language::Array turn_into_input(graph::ValueId known);

  /// With `starts_over`, it begins at the inputs, whatever is known.
  [[nodiscard]] Remainder remainder(const std::vector<std::pair<std::string, language::Array>>& results,
                                    bool starts_over);

  /// If it is set, `keep` computes under it.
  Watch watch;

 private:
  /// An input, or a known value.
  struct Source {
    Origin origin{};
    /// For datasets: what has opened them, and their number there.
    std::shared_ptr<job::Inputs> files{};
    std::size_t number = 0;
    /// For a copy that equal arrays share: its key in `shared_copies_`.
    std::string contents{};
    /// For such a copy that has moved to a GPU: its elements again, to compare with the next array.
    std::shared_ptr<Stored> on_host{};
    /// Whether it stays even when nothing comes from it.
    bool is_lasting = false;
  };

  [[nodiscard]] const graph::Graph& graph() const { return builder_.graph(); }
  [[nodiscard]] Source& source_of(graph::ValueId value);
  [[nodiscard]] const Stored& elements_for_host(Source& source);
  [[nodiscard]] graph::Value join_files(graph::ValueId stack, int axis);
  /// The elements of a real row that is a copy of an array on the host. Nothing for any other value.
  [[nodiscard]] std::optional<LazyWindow> copied_row(graph::ValueId value) const;

  void clear_backlog();
  /// A long recurrence takes far longer to cut into passes than to run call by call, which needs its inputs
  /// in memory.
  void read_small_datasets_for(const std::vector<graph::Output>& outputs);
  void compute(std::vector<graph::Output> outputs);
  [[nodiscard]] std::vector<std::shared_ptr<Stored>> run(const Part& part);
  /// Whether one item of a call, or a chunk, is so large that values must not take half of the memory.
  [[nodiscard]] bool needs_all_memory(const Part& part);
  void drop_released();

  Store& store_;
  const job::JobOptions& options_;
  language::Builder builder_;
  Uses uses_;
  Loops loops_{[this](graph::ValueId value) { return uses_.is_ancestor(value) || sources_.contains(value); }};
  RunningTotals totals_{loops_};
  History history_;
  Holds holds_;
  std::set<graph::ValueId> asked_;
  /// Of the values that were computed since the backlog was last looked for.
  Index new_bytes_ = 0;
  std::unordered_map<graph::ValueId, Source> sources_;
  /// For an array with assigned parts: how many more assignments may follow before its patches are listed
  /// anew.
  std::unordered_map<graph::ValueId, std::size_t> assignments_until_listing_;
  /// A window that enters the graph in each round of a loop is one input.
  std::unordered_map<std::string, language::Array> shared_copies_;
};

}  // namespace crunch::session
