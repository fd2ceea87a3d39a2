#pragma once

#include "engine/language/program.hpp"
#include "engine/session/lazy_graph.hpp"

namespace crunch::session {

/// A program whose shapes depend on values. It is compiled as a script is run: what it asks for is computed
/// on the way, and the rest is left to a job, which reads the known values from here.
class AskingProgram {
 public:
  /// `files` has opened the inputs of the `request`. Values that the memory can't hold go to a file whose
  /// name begins with `file_prefix`.
  AskingProgram(const language::Request& request, const std::shared_ptr<job::Inputs>& files,
                job::JobOptions options, const std::string& file_prefix);

  [[nodiscard]] const Remainder& remainder() const { return remainder_; }

  /// As those of a `language::Program`.
  [[nodiscard]] const std::string& names() const { return names_; }

 private:
  job::JobOptions options_;
  Store store_;
  LazyGraph graph_;
  Remainder remainder_;
  std::string names_;
};

}  // namespace crunch::session
