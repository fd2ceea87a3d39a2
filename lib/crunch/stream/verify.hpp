#pragma once

#include "crunch/h5/result_file.hpp"
#include "crunch/stream/inputs.hpp"
#include "crunch/stream/operation.hpp"
#include "crunch/stream/outcomes.hpp"

namespace crunch::stream {

struct Verdict {
  /// That of the worst item.
  double error = 0;
  double tolerance = 0;
  Index items = 0;
  Index values = 0;

  Verdict& operator+=(const Verdict& other);
};

/// The results as they lie in a partial file, which holds the region `shard` of the grid.
struct Written {
  const sys::File& file;
  const std::vector<h5::ResultArray>& arrays;
  Region shard;
  /// Beside it, for the chunks of an item that memory can't hold.
  std::string spill_path;
};

/// Checks the first and the last item of `share`, and some between them. It reads the results back from the
/// file, so that it covers the whole path of the data. Throws a Failure if one is wrong. An item that is
/// listed as failed has no values to check.
[[nodiscard]] Verdict verify(const Operation& operation, const Inputs& inputs, const Written& written,
                             const Region& share);

}  // namespace crunch::stream
