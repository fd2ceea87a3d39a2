#include "backends/libraries.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <sstream>

#include "backends/matches.hpp"
#include "crunch/core/error.hpp"

namespace crunch::backends {
namespace {

namespace fs = std::filesystem;

struct Places {
  fs::path own_folder;
  /// A pattern for where else to look, from that folder.
  std::string other;
};

Places places() {
  Dl_info symbol{};
  link_map* file = nullptr;
  dladdr1(reinterpret_cast<void*>(&places), &symbol, reinterpret_cast<void**>(&file), RTLD_DL_LINKMAP);
  // The loader has no name for the program itself. Outside a wheel, the module is in python/h5crunch.
  if (file->l_name[0] != '\0') return {fs::absolute(file->l_name).parent_path(), "../.."};
  return {fs::read_symlink("/proc/self/exe").parent_path(), CRUNCH_BACK_ENDS_FROM_PROGRAM};
}

std::vector<std::string> library_files() {
  const auto [own_folder, other] = places();
  const std::string pattern = "libh5crunch-*.so";
  if (auto beside = matches(own_folder, pattern); !beside.empty()) return beside;
  const std::vector<std::string> files = matches(own_folder, other + "/" + pattern);
  if (files.empty()) return {};
  // Several Pythons may share ~/.local/bin, whose program is that of the last installation.
  const fs::path newest = std::ranges::max(files, {}, [](auto& file) { return fs::last_write_time(file); });
  return matches(fs::canonical(newest.parent_path()), pattern);
}

}  // namespace

Libraries installed_libraries() {
  Libraries all;
  for (const std::string& path : library_files()) {
    Library library{path, fs::path(path).stem().string().substr(std::size("libh5crunch"))};
    if (library.name == "cpu" || library.name == "cpu-avx2") {
      all.cpu.push_back(library);
    } else if (library.name.starts_with("cuda")) {
      std::istringstream(library.name.substr(4)) >> library.cuda;
      std::istringstream(library.name.substr(library.name.rfind('m') + 1)) >> library.architecture;
      library.cuda *= 1000;
      all.gpu.push_back(library);
    }
  }
  if (all.cpu.empty() && all.gpu.empty()) {
    const auto [own_folder, other] = places();
    throw SystemError("no back end (libh5crunch-*.so) is in " + own_folder.string() + " or in " +
                      (own_folder / other).lexically_normal().string() + "; install h5crunch again");
  }
  std::ranges::sort(all.cpu, std::greater(), &Library::name);
  std::ranges::sort(all.gpu, std::greater(),
                    [](const Library& library) { return std::pair(library.architecture, library.cuda); });
  return all;
}

}  // namespace crunch::backends
