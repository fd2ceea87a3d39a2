#pragma once

#include "engine/job/job.hpp"
#include "engine/language/graph_builder.hpp"
#include "engine/ops/signals/frequency_axes.hpp"
#include "engine/ops/signals/window.hpp"
#include "job_options.hpp"

// How a subcommand comes by its graph.
namespace crunch::app {

/// Spells a node's options as flags.
class FlagMessages final : public graph::Messages {
 public:
  [[nodiscard]] std::string spell(const std::string& name, const std::string& value) const override;
};

/// What a subcommand builds its graph from.
struct Operands {
  const Arguments& arguments;
  job::Inputs& inputs;
  FlagMessages messages{};
  /// For a command that keeps those of its input.
  std::string result_units{};
  language::Builder builder{true};
  /// For a product or a system: the axis of A, and that of B or X, which run together. Each is -1 or -2.
  std::optional<std::pair<int, int>> inner_axes{};
  /// Of the node that `call` has applied.
  std::string settings{};

  /// Opens, in order, the address of each of these arguments that was given.
  [[nodiscard]] std::vector<graph::Value> open(const std::vector<std::string>& names);

  /// The value of an option that takes one axis of `x`, or several, by their numbers or names.
  [[nodiscard]] std::optional<Index> axis(const std::string& option, const graph::Value& x) const;
  [[nodiscard]] std::optional<Shape> axes(const std::string& option, const graph::Value& x) const;

  /// That of --sample-rate, or else of the coordinates of the time `axis`.
  [[nodiscard]] ops::SampleRate sample_rate(const graph::Value& x, Index axis) const;

  /// What --window names, if it was given.
  [[nodiscard]] std::optional<ops::Window> window();

  /// The stored axis, -2 or -1, that runs down the columns of a matrix after this `op`.
  [[nodiscard]] int row_axis(ops::MatrixOp op = ops::MatrixOp::none) const;
  [[nodiscard]] int column_axis(ops::MatrixOp op) const { return -3 - row_axis(op); }

  /// All that was opened, as the operands of `grid`. Throws InputError if their named axes don't line up.
  [[nodiscard]] std::vector<language::Array> arrays_in(const graph::Grid& grid);

  /// Between matrices as they are stored and as they are meant, which differ by --column-major.
  [[nodiscard]] language::Array by_rows(const language::Array& matrices) const;

  /// Applies the subcommand's first node to those arrays. Reports know the step by this `name`.
  [[nodiscard]] std::vector<language::Array> call(const std::string& name, ops::NodePointer node);

  /// The job that writes the `results`. Each adds the suffix with its number to the output's name.
  [[nodiscard]] job::Task task(const std::vector<language::Array>& results,
                               const std::vector<std::string>& suffixes = {""});

  /// The same for results that further calls may take, or that are views of one value.
  [[nodiscard]] job::Task task_of_steps(const std::vector<language::Array>& results,
                                        const std::vector<std::string>& suffixes);
};

using MakeNode = std::function<ops::NodePointer(const Arguments&, Operands&)>;

/// Completes the command of an operation with the options that all have, and has it run as a graph of one
/// node. The `suffixes` are added to the output's name for each of the node's results.
[[nodiscard]] Command operation_command(const Command& command, const MakeNode& make,
                                        const std::vector<std::string>& suffixes = {""});

}  // namespace crunch::app
