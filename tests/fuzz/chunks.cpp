// For libFuzzer; scripts/fuzz builds and runs it.

#include <cstdlib>

#include "chunk_properties.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::byte* data, std::size_t size) {
  if (!crunch::test::chunks_behave({data, size})) std::abort();
  return 0;
}
