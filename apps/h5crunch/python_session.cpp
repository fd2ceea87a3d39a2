#include "python_session.hpp"

#include <filesystem>
#include <mutex>

#include "engine/session/guarded_steps.hpp"
#include "files/hdf5/handle.hpp"
#include "job_options.hpp"
#include "json.hpp"
#include "program_options.hpp"
#include "report.hpp"

namespace crunch::app {
namespace {

using Cause = session::Error::Cause;

/// It is never destroyed, since that would end an MPI that others have started.
const ranks::World& this_process_alone() {
  static const auto* const world = new ranks::World(false);
  return *world;
}

Arguments parse_words(const std::string& call, session::Words words) {
  Command command{.name = call,
                  .summary = "",
                  .example = "",
                  .options = layout_options() + operation_options(),
                  .run = {}};
  for (Option& option : command.options) option.is_required = false;
  words.insert(words.begin(), {"h5crunch", call});
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  const auto arguments = parse_command_line({command}, static_cast<int>(pointers.size()), pointers.data());
  if (!arguments) throw InputError("--help is for the command line");
  return *arguments;
}

}  // namespace

PythonSession::PythonSession(const Arguments& arguments, const job::JobOptions& job,
                             const std::string& file_prefix)
    : GraphSession({job, job.inputs.is_double.value_or(true), layout_of(arguments), file_prefix}),
      arguments_(arguments) {}

Arguments PythonSession::arguments_of(const std::string& call, const session::Words& words) const {
  Arguments arguments = parse_words(call, words);
  for (const char* name : {"--memory", "--threads", "--quiet", "--precision", "--raw", "--gaps",
                           "--by-position", "--ignore-writer", "--row-major", "--column-major"}) {
    if (arguments_.has(name)) arguments.values.try_emplace(name, arguments_.values.at(name));
  }
  if (layout_of(arguments) != layout_of(arguments_))
    throw InputError("--column-major and --row-major hold for a whole session");
  return arguments;
}

session::Handle PythonSession::open(const std::string& address, const session::Words& options) try {
  const session::Turn turn;
  const Arguments arguments = with_some_output(arguments_of("open", options));
  const auto files = std::make_shared<job::Inputs>(job_of(arguments, this_process_alone()).inputs);
  files->open_loosely(address);
  for (const std::string& warning : files->warnings()) sys::warn(warning);
  return last_input_of(files, arguments.has("--precision"));
} catch (...) {
  throw session::current_error(Cause::input);
}

std::string PythonSession::save(const std::string& address, const session::Results& results,
                                const session::Words& options, std::stop_token stop) try {
  const session::Turn turn;
  const sys::StopScope scope(std::move(stop));
  session::Words words = options;
  words.push_back("--output=" + address);
  Arguments arguments = arguments_of("save", words);
  job::JobOptions job = job_of(arguments, this_process_alone());
  session::Remainder left = remainder(results, job);
  left.task.program = "h5crunch.save";
  job.memory = job.memory == memory() ? left.memory : job.memory;
  job.request += left.task.settings;
  const output::Report report = job::run_job(job, std::cref(left), this_process_alone());
  arguments.values.try_emplace("--quiet");
  std::ignore = show_report(report, arguments);
  return json_text(report);
} catch (const job::NotFactored&) {
  throw session::current_error(Cause::not_factored);
} catch (...) {
  throw session::current_error(Cause::input);
}

std::shared_ptr<session::Session> open_session(const session::Words& options) try {
  static std::once_flag once;
  std::call_once(once, h5::start_library);
  const Arguments arguments = parse_words("session", options);
  stream::Device::start_early();
  return std::make_shared<PythonSession>(arguments, job_of(with_some_output(arguments), this_process_alone()),
                                         std::filesystem::temp_directory_path() / "h5crunch-");
} catch (...) {
  throw session::current_error(Cause::input);
}

}  // namespace crunch::app
