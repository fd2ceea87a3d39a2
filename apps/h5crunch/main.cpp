#include <sys/resource.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "backends/entry.hpp"
#include "base/sys/stop.hpp"
#include "command.hpp"
#include "crunch/vendor/lapack/lapack.hpp"
#include "engine/stream/device.hpp"
#include "files/hdf5/handle.hpp"
#include "python_session.hpp"

namespace crunch::app {
namespace {

std::vector<Command> all_commands(const session::RunScript& run_script) {
  std::vector<Command> commands = transform_commands();
  std::ranges::copy(spectra_commands(), std::back_inserter(commands));
  std::ranges::copy(filter_commands(), std::back_inserter(commands));
  commands.insert(commands.begin(), {eval_command(), run_command(run_script)});
  commands.insert(commands.end(),
                  {gemv_command(), gram_command(), matmul_command(), cholesky_command(), solve_command(),
                   qr_command(), eigh_command(), svd_command(), lstsq_command(), info_command(),
                   generate_command(), merge_command(), diff_command()});
  return commands;
}

sys::ExitCode run(int argc, char** argv, const sys::Stopwatch& clock, const session::RunScript& run_script) {
  std::optional<ranks::World> world;
  try {
    const std::vector<Command> commands = all_commands(run_script);
    const auto command = std::ranges::find(commands, argc > 1 ? argv[1] : "", &Command::name);
    const bool opts_out = std::find(argv, argv + argc, std::string_view("--no-mpi")) != argv + argc;
    // The ranks meet before they parse, so that a wrong option is reported once.
    world.emplace(command != commands.end() && command->is_shared && !opts_out);
    std::optional<Arguments> arguments;
    world->together([&] { arguments = parse_command_line(commands, argc, argv); });
    if (arguments) arguments->clock = clock;
    const sys::ExitCode code = arguments ? command->run(*arguments, *world) : sys::ExitCode::done;
    if (!std::cout.flush() || std::fflush(stdout) != 0) throw SystemError("cannot write to stdout");
    return code;
  } catch (...) {
    const sys::Failure failure = sys::current_failure();
    if (!world || world->is_leader()) std::fprintf(stderr, "error: %s\n", failure.what());
    return failure.code();
  }
}

/// Takes what belongs to a whole process, and what the engine therefore leaves alone in Python's.
void own_process() {
  lapack::end_threads();
  sys::stop_on_signals();
  stream::Device::own_process();
  // For a virtual dataset that it reads itself, HDF5 keeps all sources open.
  rlimit open_files{};
  getrlimit(RLIMIT_NOFILE, &open_files);
  open_files.rlim_cur = open_files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &open_files);
}

int run_as_process(int argc, char** argv, const sys::Stopwatch& clock, const session::RunScript& run_script) {
  own_process();
  h5::start_library();
  const sys::ExitCode code = run(argc, argv, clock, run_script);
  stream::Device::finish_profiling();
  return static_cast<int>(code);
}

int run_in_python(int argc, char** argv, const session::RunScript& run_script) {
  return run_as_process(argc, argv, {}, run_script);
}

void prepare_for_python() {
  stream::Device::own_process();
  stream::Device::start_early();
}

[[noreturn]] void run_and_exit(int argc, char** argv, const sys::Stopwatch& clock) {
  // Everything is on the disk. Taking a GPU's context apart piece by piece would only cost time.
  std::_Exit(run_as_process(argc, argv, clock, {}));
}

}  // namespace
}  // namespace crunch::app

const crunch::backends::Entry* h5crunch_entry() {
  static constexpr crunch::backends::Entry entry{.version = CRUNCH_VERSION,
                                                 .main = crunch::app::run_and_exit,
                                                 .main_in_python = crunch::app::run_in_python,
                                                 .prepare_for_python = crunch::app::prepare_for_python,
                                                 .open_session = crunch::app::open_session};
  return &entry;
}
