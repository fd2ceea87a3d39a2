#pragma once

#include "base/sys/file.hpp"
#include "base/sys/thread_pool.hpp"

namespace crunch::sys {

/// `file.write(offset, data, bytes)`, with the same errors. A long write to a file in memory is shared among
/// the threads of `pool`. The file must be open for reading too.
void write_in_parallel(const File& file, Index offset, const std::byte* data, Index bytes, ThreadPool& pool);

}  // namespace crunch::sys
