#pragma once

#include "crunch/job/partial.hpp"

namespace crunch::job {

struct Verdict {
  /// That of the worst item.
  double error = 0;
  double tolerance = 0;
  Index items = 0;
  Index values = 0;

  Verdict& operator+=(const Verdict& other);
};

/// Throws a Failure that names the `item` if it is too far off.
[[nodiscard]] Verdict verdict_on(const graph::Deviation& deviation, const std::string& item);

/// The results as they lie in a partial file.
struct Written {
  const sys::File& file;
  const PartialMap& map;
  const std::vector<h5::ResultArray>& arrays;
  /// Beside it, for the chunks of an item that memory can't hold.
  std::string spill_path;
};

/// For a subcommand. Checks the first and the last item of this rank's share, and some between them, side by
/// side on the threads of `pool`. It reads the results back from the file, so that it covers the whole path
/// of the data. Throws a Failure if one is wrong. An item that is listed as failed has no values to check.
[[nodiscard]] Verdict verify(const Schedule& schedule, const Inputs& inputs, const Written& written,
                             sys::ThreadPool& pool);

}  // namespace crunch::job
