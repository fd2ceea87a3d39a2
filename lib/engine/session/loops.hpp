#pragma once

#include <unordered_map>
#include <unordered_set>

#include "engine/language/function_table.hpp"

namespace crunch::session {

/// Turns a script's loop over rows or frames into calls on all of them at once.
///
///     np.array([abs(fft(x[i] - dark)).max() for i in range(n)])   becomes   abs(fft(x[:n] -
///     dark)).max(axis=1)
///
/// As it was written, each round has kernels of its own, and often a pass. So the session notes the call that
/// gave each value. When many arrays are joined, their calls are compared from the last one backwards. If
/// they differ only in where their views of one value begin, each call is made again, with the rounds as a
/// first axis. A function that has no such form is followed node by node (`repeated_node.hpp`). Whatever
/// doesn't fit that pattern is joined as it was written.
class Loops {
 public:
  /// A function of the table, or else an operator such as "+", "@" or "[]".
  struct Call {
    const language::Definition* function = nullptr;
    std::string symbol{};
    language::CallArguments arguments{};
    int line = 0;
  };

  /// Where a value came from: an array among the results of a call.
  struct Source {
    std::shared_ptr<const Call> call;
    /// Its place in the tuple of results, if there is one.
    std::size_t item = 0;
    /// That array has all elements of the value, perhaps with its axes in another order.
    ops::View view;
  };

  /// `can_be_computed` says whether the inputs of a value are still there.
  explicit Loops(graph::IsKnown can_be_computed) : can_be_computed_(std::move(can_be_computed)) {}

  void note(const std::shared_ptr<const Call>& call, const language::Object& result);

  /// For a value that the script has asked for, and that a batch would compute again.
  void forget(graph::ValueId value) { forgotten_.insert(value); }
  [[nodiscard]] Index forgotten() const { return std::ssize(forgotten_); }

  /// The rounds from the `first` on, along a new first axis, as bare numbers.
  struct Batch {
    language::Array all;
    Index first = 0;
  };

  /// All `rounds`, but perhaps for the first and the last, which often differ. Nothing unless they are those
  /// of such a loop.
  [[nodiscard]] std::optional<Batch> batch_among(const std::vector<language::Array>& rounds) const;

  /// The `parts` joined along `axis`, as bare numbers. Nothing unless they are the rounds of such a loop.
  [[nodiscard]] std::optional<language::Array> joined(const std::vector<language::Array>& parts,
                                                      int axis) const;

  /// The results of so many rounds, of which these are the `first`, along a new first axis. Their views go on
  /// at equal distances. Throws InputError unless they are the rounds of such a loop.
  [[nodiscard]] language::Array continued(const std::vector<language::Object>& first, Index count) const;

 private:
  class Batcher;

  graph::IsKnown can_be_computed_;
  std::unordered_map<graph::ValueId, Source> sources_;
  std::unordered_set<graph::ValueId> forgotten_;
};

/// Throws InputError if the calls that take a part of `source` may depend on which part it is.
void require_even_parts(const language::Array& source);

}  // namespace crunch::session
