#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "crunch/stream/inputs.hpp"
#include "crunch/stream/operation.hpp"
#include "crunch/stream/output.hpp"
#include "crunch/stream/report.hpp"
#include "crunch/stream/share.hpp"
#include "crunch/stream/world.hpp"

namespace crunch::stream {

struct JobOptions {
  std::string operation;
  InputOptions inputs;
  OutputOptions output;
  /// Writes a complex result as NAME_real and NAME_imag.
  bool split = false;
  std::optional<Index> memory{};
  int threads = 1;
  std::optional<Share> shard{};
  bool resume = false;
  bool verify = false;
  bool shows_progress = false;
};

using MakeOperation = std::function<std::unique_ptr<Operation>(Inputs&)>;

/// Runs an operation from its inputs to its published result. Every rank of `world` calls it, and the
/// leader's report is the job's.
[[nodiscard]] Report run_job(const JobOptions& options, const MakeOperation& make, const World& world);

}  // namespace crunch::stream
