// Preloaded into the program to make its reads and writes go wrong at a chosen moment:
//
//   FAULT="CALL N ACTION VALUE; ..."
//
// At the N-th CALL, which is `read` or `write` for a transfer of 4 KiB or more, `sync`, `rename` or `flock`:
//   signal S   raises that signal
//   error E    fails with that errno, and so does every later one
//   corrupt I  changes byte I of what is read or written, counted from the end if it is negative
//   delay MS   sleeps, and so does every later one
// FAULT_RANK keeps it to one MPI rank.

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <deque>
#include <optional>
#include <sstream>
#include <string>
#include <thread>

namespace {

constexpr std::size_t least_bytes = 4096;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

struct Fault {
  std::string call;
  long number = 0;
  std::string action;
  int value = 0;
  std::atomic<long> seen{0};
};

std::deque<Fault> planned_faults() {
  std::deque<Fault> faults;
  if (!variable("FAULT_RANK").empty() && variable("FAULT_RANK") != variable("OMPI_COMM_WORLD_RANK")) {
    return faults;
  }
  std::istringstream list(variable("FAULT"));
  for (std::string text; std::getline(list, text, ';');) {
    Fault& fault = faults.emplace_back();
    std::istringstream(text) >> fault.call >> fault.number >> fault.action >> fault.value;
  }
  return faults;
}

struct Effect {
  bool fails = false;
  std::optional<int> corrupted_byte;
};

Effect strike(const char* call) {
  static std::deque<Fault> faults = planned_faults();
  Effect effect;
  for (Fault& fault : faults) {
    const long number = fault.call == call ? ++fault.seen : 0;
    if (number < fault.number) continue;
    if (fault.action == "signal" && number == fault.number) std::raise(fault.value);
    if (fault.action == "corrupt" && number == fault.number) effect.corrupted_byte = fault.value;
    if (fault.action == "delay") std::this_thread::sleep_for(std::chrono::milliseconds(fault.value));
    if (fault.action == "error") {
      errno = fault.value;
      effect.fails = true;
    }
  }
  return effect;
}

template <class Function>
Function* real(Function& /*ours*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

extern "C" {

ssize_t pread(int file, void* data, std::size_t bytes, off_t offset) {
  const Effect effect = bytes >= least_bytes ? strike("read") : Effect{};
  if (effect.fails) return -1;
  const ssize_t count = real(pread, "pread")(file, data, bytes, offset);
  if (effect.corrupted_byte) static_cast<char*>(data)[(bytes + *effect.corrupted_byte) % bytes] ^= 0x20;
  return count;
}

ssize_t pwrite(int file, const void* data, std::size_t bytes, off_t offset) {
  const Effect effect = bytes >= least_bytes ? strike("write") : Effect{};
  if (effect.fails) return -1;
  if (!effect.corrupted_byte) return real(pwrite, "pwrite")(file, data, bytes, offset);
  std::string changed(static_cast<const char*>(data), bytes);
  changed[(bytes + *effect.corrupted_byte) % bytes] ^= 0x20;
  return real(pwrite, "pwrite")(file, changed.data(), bytes, offset);
}

// The HDF5 library calls these two.
ssize_t pread64(int file, void* data, std::size_t bytes, off_t offset) {
  return pread(file, data, bytes, offset);
}

ssize_t pwrite64(int file, const void* data, std::size_t bytes, off_t offset) {
  return pwrite(file, data, bytes, offset);
}

int fdatasync(int file) { return strike("sync").fails ? -1 : real(fdatasync, "fdatasync")(file); }

int flock(int file, int operation) noexcept {
  return strike("flock").fails ? -1 : real(flock, "flock")(file, operation);
}

int rename(const char* from, const char* to) noexcept {
  return strike("rename").fails ? -1 : real(rename, "rename")(from, to);
}
}
