// For libFuzzer; scripts/fuzz builds and runs it.

#include <cstdlib>

#include "parser_properties.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  if (!crunch::test::parsers_behave({data, size})) std::abort();
  return 0;
}
