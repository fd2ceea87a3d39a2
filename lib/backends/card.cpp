#include "backends/card.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "backends/matches.hpp"
#include "crunch/core/error.hpp"

namespace crunch::backends {
namespace {

// The values of cuda.h, which a build for a CPU doesn't have.
constexpr int success = 0;
constexpr int stub_library = 34;
constexpr int no_device = 100;
constexpr int capability_major = 75;
constexpr int capability_minor = 76;

/// The driver's library is opened by hand, so that the program starts where there is none.
class Driver {
 public:
  explicit Driver(void* library) : library_(library) {}

  template <class... Arguments>
  int call(const char* function, Arguments... arguments) const {
    void* const address = dlsym(library_, function);
    if (address == nullptr) throw SystemError(std::string("the GPU's driver has no ") + function);
    return reinterpret_cast<int (*)(Arguments...)>(address)(arguments...);
  }

  void require(int status) const {
    if (status == success) return;
    const char* cause = nullptr;
    call("cuGetErrorString", status, &cause);
    throw SystemError("the GPU's driver fails with error " + std::to_string(status) +
                      (cause != nullptr ? std::string(", ") + cause : ""));
  }

 private:
  void* library_;
};

Card first_card(const Driver& driver) {
  Card card;
  int device = 0;
  int major = 0;
  int minor = 0;
  std::array<char, 256> name{};
  driver.require(driver.call("cuDriverGetVersion", &card.cuda));
  driver.require(driver.call("cuDeviceGet", &device, 0));
  driver.require(driver.call("cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device));
  driver.require(driver.call("cuDeviceGetAttribute", &major, capability_major, device));
  driver.require(driver.call("cuDeviceGetAttribute", &minor, capability_minor, device));
  card.name = name.data();
  card.architecture = 10 * major + minor;
  return card;
}

}  // namespace

bool sees_card() {
  // Schedulers say "no card" with an empty list, -1 or NoDevFiles. A card is a number, GPU-... or MIG-....
  const char* const visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (visible != nullptr && std::string_view("0123456789GM").find(visible[0]) == std::string_view::npos)
    return false;
  return std::ranges::any_of(matches("/dev", "nvidia[0-9]*"),
                             [](const std::string& file) { return access(file.c_str(), R_OK | W_OK) == 0; });
}

std::optional<Card> find_card() {
  void* const library = dlopen("libcuda.so.1", RTLD_LAZY);
  if (library == nullptr) {
    const std::string cause = dlerror();
    if (sees_card()) throw SystemError("there is a GPU, but its driver cannot be loaded: " + cause);
    return std::nullopt;
  }
  const Driver driver(library);
  const int status = driver.call("cuInit", 0U);
  // A login node often has the library, or the toolkit's stub of it.
  if ((status == no_device || status == stub_library) && !sees_card()) return std::nullopt;
  driver.require(status);
  int count = 0;
  driver.require(driver.call("cuDeviceGetCount", &count));
  return count > 0 ? std::optional(first_card(driver)) : std::nullopt;
}

std::string cuda_name(int version) {
  return "CUDA " + std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

}  // namespace crunch::backends
