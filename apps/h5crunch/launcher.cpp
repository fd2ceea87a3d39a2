// The program `h5crunch`. It loads the back end that suits the machine, and hands it the command line.

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "backends/load.hpp"
#include "crunch/core/error.hpp"
#include "python_start.hpp"

namespace crunch::app {
namespace {

/// The command and its arguments, up to a "--".
using Words = std::vector<std::string_view>;

bool needs_device(const Words& words) {
  constexpr std::array<std::string_view, 4> on_the_host{"info", "diff", "merge", "generate"};
  const auto asks_for_help = [](std::string_view word) {
    return word == "--help" || word == "-h" || word == "--functions";
  };
  return !words.empty() && !words[0].starts_with('-') && std::ranges::count(on_the_host, words[0]) == 0 &&
         std::ranges::none_of(words, asks_for_help);
}

const backends::Entry& back_end_for(const Words& words, int argc, char** argv) {
  constexpr auto symbols = backends::Symbols::shared;
  // Before 1.10.7, HDF5 reads this at each opening, and start_library says why it is needed. The environment
  // can be changed safely only while there is no other thread.
  setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1);
  if (!needs_device(words)) return backends::load_for_host(symbols);
  // CUDA makes eight connections to the card unless it is told otherwise, and each takes time.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
  // Python then loads the back end.
  if (words[0] == "run") become_python(argc, argv);
  // OpenBLAS would start a thread for each core as it is loaded. The engine calls it from threads of its own.
  setenv("OPENBLAS_NUM_THREADS", "1", 1);
  return backends::load(backends::wanted_device(backends::device_option(words)), symbols);
}

int fail(const std::exception& error, int exit_code) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return exit_code;
}

}  // namespace
}  // namespace crunch::app

int main(int argc, char** argv) try {
  using namespace crunch;
  const sys::Stopwatch clock;
  const app::Words words(argv + 1, std::find(argv + 1, argv + argc, std::string_view("--")));
  if (words.empty() || words[0] != "--version") {
    app::back_end_for(words, argc, argv).main(argc, argv, clock);
  } else if (std::fputs(backends::describe().c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
    throw SystemError("cannot write to stdout");
  }
} catch (const crunch::InputError& error) {
  return crunch::app::fail(error, 2);
} catch (const std::exception& error) {
  return crunch::app::fail(error, 3);
}
