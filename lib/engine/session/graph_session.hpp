#pragma once

#include "engine/session/direct_plans.hpp"
#include "engine/session/lazy_graph.hpp"

namespace crunch::session {

struct SessionOptions {
  /// Its memory, threads and progress bar hold for all that the session computes.
  job::JobOptions job;
  /// As for a program.
  bool is_double = true;
  language::Layout layout = language::Layout::unsaid;
  /// Where values go that the memory can't hold: a folder and the start of a name.
  std::string file_prefix;
};

/// A Session, but for what needs the options of the command line. It must be owned by a shared pointer.
class GraphSession : public Session, public std::enable_shared_from_this<GraphSession> {
 public:
  explicit GraphSession(SessionOptions options);

  [[nodiscard]] Index memory() const override { return options_.job.memory; }
  [[nodiscard]] std::optional<int> card() override;
  [[nodiscard]] ForeignStream stream() override;
  void follow_default_stream() override;

  void let_go_of(const std::string& file) override;
  [[nodiscard]] Handle copy_from_host(const Buffer& array) override;
  [[nodiscard]] Handle borrow_from_device(const Buffer& array) override;

  [[nodiscard]] Item call(const std::string& path,
                          const std::vector<std::pair<std::string, Item>>& arguments) override;
  [[nodiscard]] Item operate(const std::string& symbol, const Item& a, const Item& b) override;
  [[nodiscard]] Item subscript(const Item& array, const Item& key) override;
  [[nodiscard]] Item assign(const Item& array, const Item& key, const Item& value) override;
  [[nodiscard]] Item continued(const Item& rounds, Index count, const Item& sources) override;
  [[nodiscard]] Index questions() override;
  void set_line(int line) override { line_ = line; }
  void set_watch(Watch watch) override { watch_ = std::move(watch); }

  void keep(const std::vector<Handle>& values, std::stop_token stop) override;
  [[nodiscard]] std::vector<Buffer> copy_to_host(const std::vector<Handle>& values,
                                                 std::stop_token stop) override;
  [[nodiscard]] Buffer lend(const Handle& value, ForeignStream stream, std::stop_token stop) override;
  void note_host_call(const std::string& name) override;

  [[nodiscard]] bool has(const std::string& path) const override;
  [[nodiscard]] std::vector<Function> functions() const override;

  // The rest is for the command, which holds the Turn. It throws what the engine does.

  /// The input that `files` has opened last. If the user has asked for a precision, float16 is converted to
  /// it.
  [[nodiscard]] Handle last_input_of(const std::shared_ptr<job::Inputs>& files, bool has_precision);
  [[nodiscard]] Item item_for(const language::Object& object);
  [[nodiscard]] language::Object object_for(const Item& item);
  /// The same, but it may be an array of float16.
  [[nodiscard]] language::Object source_for(const Item& item);

  [[nodiscard]] const std::vector<std::string>& host_calls() const { return host_calls_; }

  /// What a job must do for `results`. It leaves the device to that job.
  [[nodiscard]] Remainder remainder(const Results& results, const job::JobOptions& job);

 private:
  class HeldArray;
  friend class DirectArray;

  [[nodiscard]] std::unique_ptr<LazyGraph> new_graph();
  [[nodiscard]] LazyGraph& graph();
  [[nodiscard]] Item call_in_graph(const std::string& path, const DirectPlans::Arguments& arguments);
  /// The same, for a call that was made earlier, on this `line`.
  [[nodiscard]] Item call_in_graph(const std::string& path, const DirectPlans::Arguments& arguments,
                                   int line);
  [[nodiscard]] std::shared_ptr<std::byte> elements_to_lend(const Handle& value);
  [[nodiscard]] Handle handle_for(const language::Object& object);
  [[nodiscard]] Item view_of(const Item& source, const language::Object& view);
  /// With `takes_half`, the first argument may be an array of float16.
  [[nodiscard]] language::Object recorded(Loops::Call call,
                                          const std::vector<std::pair<std::string, Item>>& arguments,
                                          bool takes_half);
  [[nodiscard]] HeldArray& own(const Handle& handle);
  [[nodiscard]] std::vector<std::shared_ptr<Stored>> elements_of(const std::vector<Handle>& values);

  SessionOptions options_;
  Store store_;
  /// It begins anew whenever no array of it is left.
  std::unique_ptr<LazyGraph> graph_;
  DirectPlans direct_plans_;
  std::atomic<int> line_ = 0;
  Watch watch_;
  std::vector<std::string> host_calls_;
};

}  // namespace crunch::session
