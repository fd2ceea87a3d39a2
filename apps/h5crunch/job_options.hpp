#pragma once

#include "command.hpp"
#include "crunch/stream/job.hpp"

// The options that several subcommands have.
namespace crunch::app {

/// A parser for `Arguments::parsed`.
[[nodiscard]] std::function<Index(std::string_view)> integer_between(Index least, Index most);

[[nodiscard]] Option threads_option();
[[nodiscard]] int threads_of(const Arguments& arguments);

/// Of every command that writes a result.
[[nodiscard]] Options output_options();
[[nodiscard]] stream::OutputOptions output_of(const Arguments& arguments);

/// Of the operations that take ragged batches.
[[nodiscard]] Option offsets_option();

/// Those that `operation_command` puts after an operation's own.
[[nodiscard]] Options operation_options();

using MakeOperation = std::function<std::unique_ptr<stream::Operation>(const Arguments&, stream::Inputs&)>;

/// Completes the command of an operation with the options that all have, and has it run as a job.
[[nodiscard]] Command operation_command(Command command, const MakeOperation& make);

}  // namespace crunch::app
