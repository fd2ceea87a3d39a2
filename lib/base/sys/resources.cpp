#include "base/sys/resources.hpp"

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <vector>

namespace crunch::sys {
namespace {

/// The folders of this process's control groups and of those above them, whose limits hold too. Each line of
/// /proc/self/cgroup is `ID:CONTROLLERS:PATH`, where version 2 names no controllers and PATH may hold colons.
std::vector<std::filesystem::path> control_groups(const std::string& root) {
  std::vector<std::filesystem::path> folders;
  std::ifstream list(root + "/proc/self/cgroup");
  for (std::string line; std::getline(list, line);) {
    const std::size_t first = line.find(':');
    const std::size_t second = line.find(':', first + 1);
    if (second == std::string::npos) continue;
    folders.emplace_back(root + "/sys/fs/cgroup/" + line.substr(first + 1, second - first - 1));
    for (const auto& step : std::filesystem::path(line.substr(second + 1)).relative_path()) {
      folders.push_back(folders.back() / step);
    }
  }
  return folders;
}

/// The numbers that a file begins with. "max" is none.
std::vector<Index> numbers_in(const std::filesystem::path& path) {
  std::vector<Index> numbers;
  std::ifstream file(path);
  for (Index number = 0; file >> number;) numbers.push_back(number);
  return numbers;
}

}  // namespace

Resources resources(const std::string& root) {
  cpu_set_t mask;
  Index cores = sysconf(_SC_NPROCESSORS_ONLN);
  Index memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  const Index allowed = sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask) : cores;
  for (const auto& group : control_groups(root)) {
    for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
      for (const Index limit : numbers_in(group / name)) memory = std::min(memory, limit);
    }
    std::vector<Index> quota = numbers_in(group / "cpu.max");
    for (const char* name : {"cpu.cfs_quota_us", "cpu.cfs_period_us"}) {
      for (const Index number : numbers_in(group / name)) quota.push_back(number);
    }
    if (quota.size() == 2 && quota[0] > 0 && quota[1] > 0)
      cores = std::min(cores, ceil_div(quota[0], quota[1]));
  }
  return {static_cast<int>(std::min(cores, allowed)), static_cast<int>(cores), memory};
}

Resources part_for_rank(Resources all, int ranks_on_this_node) {
  const int cores = std::clamp(all.shared_cores / ranks_on_this_node, 1, all.cores);
  return {cores, cores, all.memory / ranks_on_this_node};
}

void prefer_huge_pages(std::byte* memory, Index bytes) {
  constexpr Index huge_page = 2 << 20;
  const auto before = static_cast<Index>(-reinterpret_cast<std::uintptr_t>(memory) % huge_page);
  if (bytes >= before + huge_page)
    madvise(memory + before, (bytes - before) / huge_page * huge_page, MADV_HUGEPAGE);
}

}  // namespace crunch::sys
