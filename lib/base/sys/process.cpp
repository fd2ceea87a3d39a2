#include "base/sys/process.hpp"

#include <fmt/core.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <fstream>
#include <iterator>
#include <sstream>
#include <vector>

#include "base/sys/file.hpp"

namespace crunch::sys {
namespace {

/// Process numbers mean the same within one boot of a machine and one namespace.
std::string process_number_space() {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  utsname machine{};
  uname(&machine);
  return fmt::format("{}/{}/{}", +machine.nodename, boot,
                     status_of("/proc/self/ns/pid").value_or(FileStatus{}).inode);
}

/// When a process started, or "ended" if it only waits for its parent. Empty if this user may not see it.
std::string start_of_process(long process) {
  std::string line;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", process)), line);
  // The second field is the program's name in brackets, and may hold anything.
  std::istringstream rest(line.substr(line.rfind(')') + 1));
  const std::vector<std::string> fields{std::istream_iterator<std::string>(rest), {}};
  constexpr std::size_t start_time = 19;
  if (fields.size() <= start_time) return "";
  return fields[0] == "Z" ? "ended" : fields[start_time];
}

}  // namespace

std::string process_identity() {
  return fmt::format("{} {} {}", process_number_space(), getpid(), start_of_process(getpid()));
}

std::optional<bool> is_running(const std::string& identity) {
  std::string space;
  pid_t process = 0;
  std::string start;
  std::istringstream(identity) >> space >> process >> start;
  if (space != process_number_space() || process <= 0) return std::nullopt;
  if (kill(process, 0) != 0 && errno == ESRCH) return false;
  // The number may have gone to a later process.
  const std::string found = start_of_process(process);
  return found.empty() || found == start;
}

}  // namespace crunch::sys
