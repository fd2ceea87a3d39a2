#pragma once

#include "files/hdf5/address.hpp"

namespace crunch::output {

/// For `-o FILE:/NAME --force`, which reads as if it replaced NAME alone, but replaces the whole file. Throws
/// InputError if that would delete data that h5crunch didn't write, and so can't compute again.
void require_only_results_in(const h5::Address& output);

}  // namespace crunch::output
