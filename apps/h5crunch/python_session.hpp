#pragma once

#include "command.hpp"
#include "engine/session/graph_session.hpp"

// A session of the Python package, whose options are the command line's.
namespace crunch::app {

class PythonSession final : public session::GraphSession {
 public:
  /// `job` is what `arguments` say. Values that the memory can't hold go to a file whose path begins with
  /// `file_prefix`.
  PythonSession(const Arguments& arguments, const job::JobOptions& job, const std::string& file_prefix);

  [[nodiscard]] session::Handle open(const std::string& address, const session::Words& options) override;
  [[nodiscard]] std::string save(const std::string& address, const session::Results& results,
                                 const session::Words& options, std::stop_token stop) override;

 private:
  /// The `words` of one call, and those options of the session that hold for all calls.
  [[nodiscard]] Arguments arguments_of(const std::string& call, const session::Words& words) const;

  Arguments arguments_;
};

/// For a program that `run` hasn't started. Throws session::Error.
[[nodiscard]] std::shared_ptr<session::Session> open_session(const session::Words& options);

}  // namespace crunch::app
