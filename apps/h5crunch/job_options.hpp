#pragma once

#include "command.hpp"
#include "engine/job/job.hpp"

// The options that several subcommands have.
namespace crunch::app {

/// A parser for `Arguments::parsed`.
[[nodiscard]] std::function<Index(std::string_view)> integer_between(Index least, Index most);

[[nodiscard]] Option threads_option();
[[nodiscard]] int threads_of(const Arguments& arguments, int ranks_on_this_node = 1);

/// Of every command that writes a result.
[[nodiscard]] Options output_options();
[[nodiscard]] output::OutputOptions output_of(const Arguments& arguments);

/// Of the operations that take ragged batches.
[[nodiscard]] Option offsets_option();

/// Those that `job_command` puts after a command's own.
[[nodiscard]] Options operation_options();

[[nodiscard]] job::JobOptions job_of(const Arguments& arguments, const ranks::World& world);

using MakeTask = std::function<job::Task(const Arguments&, job::Inputs&)>;

/// Runs a command's job and shows its report. `make` may lower the memory of the options.
[[nodiscard]] sys::ExitCode run_as_job(const Arguments& arguments, const ranks::World& world,
                                       const std::function<job::Task(job::Inputs&, job::JobOptions&)>& make);

/// Completes a command with the options that all jobs have, and has it run as one.
[[nodiscard]] Command job_command(Command command, const MakeTask& make);

}  // namespace crunch::app
