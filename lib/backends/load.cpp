#include "backends/load.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <future>

#include "backends/card.hpp"
#include "backends/libraries.hpp"
#include "crunch/core/error.hpp"

namespace crunch::backends {
namespace {

std::string names_of(const std::vector<Library>& libraries) {
  std::string names;
  for (const Library& library : libraries) names += (names.empty() ? "" : ", ") + library.name;
  return names;
}

bool has_avx2() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
#else
  return false;
#endif
}

const Library& best_for_cpu(const Libraries& installed) {
  for (const Library& library : installed.cpu) {
    if (library.name == "cpu" || has_avx2()) return library;
  }
  throw SystemError("this installation has no back end for this CPU; h5crunch --version lists those it has");
}

/// A card runs the code of its own generation, up to its own revision.
const Library& best_for_card(const Libraries& installed, const Card& card) {
  const Library* too_new = nullptr;
  for (const Library& library : installed.gpu) {
    if (library.architecture / 10 != card.architecture / 10 || library.architecture > card.architecture)
      continue;
    if (library.cuda <= card.cuda) return library;
    too_new = &library;
  }
  if (too_new != nullptr) {
    throw SystemError("the driver of the " + card.name + " is for " + cuda_name(card.cuda) +
                      ", but the back end " + too_new->name + " needs " + cuda_name(too_new->cuda) +
                      "; update the driver");
  }
  throw SystemError("the " + card.name + " has the architecture sm_" + std::to_string(card.architecture) +
                    ", but this installation is for " + names_of(installed.gpu) +
                    "; build a back end for it");
}

const Library& best_for_machine(const Libraries& installed, const std::optional<Card>& card) {
  return card && !installed.gpu.empty() ? best_for_card(installed, *card) : best_for_cpu(installed);
}

const Entry& open_library(const Library& library, Symbols symbols) {
  void* const handle =
      dlopen(library.path.c_str(), RTLD_LAZY | (symbols == Symbols::shared ? RTLD_GLOBAL : 0));
  void* const function = handle == nullptr ? nullptr : dlsym(handle, "h5crunch_entry");
  if (function == nullptr)
    throw SystemError("the back end " + library.name + " cannot be loaded: " + dlerror());
  const Entry& entry = *reinterpret_cast<decltype(&h5crunch_entry)>(function)();
  if (std::string_view(entry.version) != CRUNCH_VERSION)
    throw SystemError(library.path + " is of version " + entry.version + ", not of " CRUNCH_VERSION);
  return entry;
}

/// The library that will most likely be needed is read while the driver starts.
std::optional<Card> find_card_while_loading(const Libraries& installed) {
  if (installed.gpu.size() > 1 || !sees_card()) return find_card();
  std::future<std::optional<Card>> card = std::async(std::launch::async, find_card);
  dlopen(installed.gpu[0].path.c_str(), RTLD_LAZY);
  return card.get();
}

}  // namespace

std::optional<std::string_view> device_option(const std::vector<std::string_view>& words) {
  constexpr std::string_view joined = "--device=";
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i] == "--device") return i + 1 < words.size() ? words[i + 1] : "";
    if (words[i].starts_with(joined)) return words[i].substr(joined.size());
  }
  return std::nullopt;
}

std::optional<Device> wanted_device(std::optional<std::string_view> word) {
  const char* const variable = std::getenv("H5CRUNCH_DEVICE");
  if (!word && (variable == nullptr || variable[0] == '\0')) return std::nullopt;
  const std::string_view name = word ? *word : variable;
  if (name == "cpu") return Device::cpu;
  if (name == "gpu") return Device::gpu;
  throw InputError(std::string(word ? "--device" : "H5CRUNCH_DEVICE") + " must be cpu or gpu");
}

const Entry& load(std::optional<Device> wanted, Symbols symbols) {
  const Libraries installed = installed_libraries();
  if (wanted == Device::gpu && installed.gpu.empty())
    throw SystemError("this installation has no back end for a GPU; build one with Kokkos_ROOT set");
  if (wanted == Device::cpu || installed.gpu.empty()) return open_library(best_for_cpu(installed), symbols);
  try {
    const std::optional<Card> card = find_card_while_loading(installed);
    if (card) return open_library(best_for_card(installed, *card), symbols);
    if (wanted || installed.cpu.empty()) throw SystemError("no GPU was found");
  } catch (const SystemError& error) {
    throw SystemError(error.what() +
                      std::string(installed.cpu.empty() ? "" : "; --device cpu takes the CPU"));
  }
  return open_library(best_for_cpu(installed), symbols);
}

const Entry& load_for_host(Symbols symbols) {
  const Libraries installed = installed_libraries();
  return open_library(installed.cpu.empty() ? installed.gpu[0] : best_for_cpu(installed), symbols);
}

std::string describe() {
  const Libraries installed = installed_libraries();
  std::vector<Library> all = installed.cpu;
  all.insert(all.end(), installed.gpu.begin(), installed.gpu.end());
  std::string text = "h5crunch " CRUNCH_VERSION "\nback ends: " + names_of(all) + "\n";
  try {
    const std::optional<Card> card = find_card();
    text += card ? "card: " + card->name + ", sm_" + std::to_string(card->architecture) +
                       ", with a driver for " + cuda_name(card->cuda) + "\n"
                 : "card: none\n";
    return text + "best here: " + best_for_machine(installed, card).name + "\n";
  } catch (const SystemError& error) {
    return text + "cannot be used: " + error.what() + "\n";
  }
}

}  // namespace crunch::backends
