// Stands in for the GPU's driver, and for a back end.
//
// As libcuda.so.1, it has the card that MOCK_CARD describes: "STATUS ARCHITECTURE CUDA", where the status is
// that of cuInit. It says on stdout when CUDA is started. As a back end, it prints the name of its file and
// runs nothing.

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sstream>

#include "backends/entry.hpp"

namespace {

struct MockCard {
  int status = 0;
  int architecture = 0;
  int cuda = 0;
};

MockCard mock_card() {
  MockCard card;
  std::istringstream(std::getenv("MOCK_CARD")) >> card.status >> card.architecture >> card.cuda;
  return card;
}

template <class T>
int answer(T* place, T value) {
  *place = value;
  return 0;
}

void print_own_name(int /*argc*/, char** /*argv*/, const crunch::sys::Stopwatch& /*clock*/) {
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(&print_own_name), &own);
  std::puts(std::strrchr(own.dli_fname, '/') + 1);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cuInit(unsigned /*flags*/) {
  std::puts("cuInit");
  return mock_card().status;
}

int cuDriverGetVersion(int* version) { return answer(version, mock_card().cuda); }

int cuDeviceGetCount(int* count) { return answer(count, 1); }

int cuDeviceGet(int* device, int number) { return answer(device, number); }

int cuDeviceGetName(char* name, int room, int /*device*/) {
  return std::snprintf(name, room, "Mock card") < 0;
}

int cuDeviceGetAttribute(int* value, int attribute, int /*device*/) {
  constexpr int capability_major = 75;
  const int architecture = mock_card().architecture;
  return answer(value, attribute == capability_major ? architecture / 10 : architecture % 10);
}

int cuGetErrorString(int /*status*/, const char** text) { return answer(text, "the driver's own words"); }
}
// NOLINTEND(readability-identifier-naming)

const crunch::backends::Entry* h5crunch_entry() {
  static crunch::backends::Entry entry{};
  entry.version = std::getenv("MOCK_VERSION") != nullptr ? std::getenv("MOCK_VERSION") : CRUNCH_VERSION;
  entry.main = print_own_name;
  return &entry;
}
