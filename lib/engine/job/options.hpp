#pragma once

#include <optional>

#include "engine/job/inputs.hpp"
#include "engine/ranks/share.hpp"
#include "files/publishing/output.hpp"

namespace crunch::job {

struct JobOptions {
  std::string operation;
  /// A digest of the command without the options that change no value. Unlike the job's, it needs no open
  /// input.
  std::string request;
  InputOptions inputs;
  output::OutputOptions output;
  /// Writes a complex result as NAME_real and NAME_imag.
  bool split = false;
  Index memory = 0;
  int threads = 1;
  std::optional<ranks::Share> shard{};
  bool resume = false;
  bool verify = false;
  bool shows_progress = false;
};

}  // namespace crunch::job
