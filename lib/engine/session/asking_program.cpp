#include "engine/session/asking_program.hpp"

#include "base/sys/failure.hpp"
#include "engine/session/turn.hpp"

namespace crunch::session {
namespace {

sys::ExitCode exit_code_for(Error::Cause cause) {
  using enum Error::Cause;
  if (cause == stopped) return sys::ExitCode::stopped;
  return cause == system || cause == memory ? sys::ExitCode::system : sys::ExitCode::bad_input;
}

}  // namespace

AskingProgram::AskingProgram(const language::Request& request, const std::shared_ptr<job::Inputs>& files,
                             job::JobOptions options, const std::string& file_prefix) try
    : options_(std::move(options)),
      store_(options_.memory, options_.threads, file_prefix),
      graph_(store_, options_, request.is_double) {
  const Turn turn;
  const sys::Stopwatch clock;
  const language::Results results = language::results_of(request, graph_.builder(), [&](std::size_t number) {
    language::Array input = graph_.add_input(files, number);
    graph_.hold(input.base);
    return input;
  });
  // --verify checks each step against its operands, so it must see them all.
  remainder_ = graph_.remainder(results.arrays, options_.verify);
  remainder_.files = {files};
  remainder_.task.writes_group = results.has_names;
  remainder_.task.program = request.text;
  remainder_.task.script.value().seconds = clock.seconds();
  names_ = results.names;
  if (SharedDevice::running() != nullptr) stream::Device::release_buffers();
  SharedDevice::close();
} catch (const Error& error) {
  throw sys::Failure(exit_code_for(error.cause()), error.what());
}

}  // namespace crunch::session
