#pragma once

#include "command.hpp"
#include "crunch/ops/operands.hpp"
#include "crunch/stream/job.hpp"

// The options that several subcommands have.
namespace crunch::app {

[[nodiscard]] Option threads_option();
[[nodiscard]] int threads_of(const Arguments& arguments);

/// Of every command that writes a result.
[[nodiscard]] Options output_options();
[[nodiscard]] stream::OutputOptions output_of(const Arguments& arguments);

/// --alpha, --beta and --column-major, and the option `addend` that names what beta scales.
[[nodiscard]] Options matrix_options(const Option& addend);
[[nodiscard]] ops::Scaling scaling_of(const Arguments& arguments, const std::string& addend);

using MakeOperation = std::function<std::unique_ptr<stream::Operation>(const Arguments&, stream::Inputs&)>;

/// Completes the command of an operation with the options that all have, and has it run as a job.
[[nodiscard]] Command operation_command(Command command, const MakeOperation& make);

}  // namespace crunch::app
