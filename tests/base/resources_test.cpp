#include "base/sys/resources.hpp"

#include <doctest/doctest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>

using namespace crunch;

namespace {

sys::Resources resources_with(const std::map<std::string, std::string>& files) {
  const auto root = std::filesystem::temp_directory_path() / ("crunch-resources-" + std::to_string(getpid()));
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }
  const sys::Resources found = sys::resources(root);
  std::filesystem::remove_all(root);
  return found;
}

}  // namespace

TEST_CASE("the tightest limit of a control group and of those above it holds") {
  const sys::Resources two = resources_with({{"proc/self/cgroup", "0::/job/step\n"},
                                             {"sys/fs/cgroup/job/memory.max", "1000000\n"},
                                             {"sys/fs/cgroup/job/cpu.max", "max 100000\n"},
                                             {"sys/fs/cgroup/job/step/memory.max", "max\n"},
                                             {"sys/fs/cgroup/job/step/cpu.max", "50000 100000\n"}});
  CHECK((two.cores == 1 && two.memory == 1000000));
  const sys::Resources one = resources_with({{"proc/self/cgroup", "4:memory:/job\n3:cpu,cpuacct:/\n"},
                                             {"sys/fs/cgroup/memory/job/memory.limit_in_bytes", "2000000\n"},
                                             {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100000\n"},
                                             {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"}});
  CHECK((one.cores == 1 && one.memory == 2000000));
}

TEST_CASE("the path of a control group may hold colons") {
  const std::string path = "/system.slice/pod.slice:cri-containerd:42";
  const sys::Resources two = resources_with({{"proc/self/cgroup", "0::" + path + "\n"},
                                             {"sys/fs/cgroup" + path + "/memory.max", "1000000\n"},
                                             {"sys/fs/cgroup" + path + "/cpu.max", "50000 100000\n"}});
  CHECK((two.cores == 1 && two.memory == 1000000));
  const sys::Resources one =
      resources_with({{"proc/self/cgroup", "4:memory:" + path + "\n"},
                      {"sys/fs/cgroup/memory" + path + "/memory.limit_in_bytes", "2000000\n"}});
  CHECK(one.memory == 2000000);
}

TEST_CASE("ranks divide the cores, unless they are bound to their own") {
  CHECK(sys::part_for_rank({.cores = 16, .shared_cores = 16, .memory = 800}, 4).cores == 4);
  CHECK(sys::part_for_rank({.cores = 4, .shared_cores = 16, .memory = 800}, 4).cores == 4);
  CHECK(sys::part_for_rank({.cores = 2, .shared_cores = 2, .memory = 800}, 4).cores == 1);
  CHECK(sys::part_for_rank({.cores = 2, .shared_cores = 2, .memory = 800}, 4).memory == 200);
}
