#include <doctest/doctest.h>
#include <fmt/core.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <thread>

#include "base/sys/failure.hpp"
#include "base/sys/stop.hpp"
#include "engine/job/generate.hpp"
#include "engine/job/job.hpp"
#include "engine/language/program.hpp"
#include "engine/stream/convert.hpp"
#include "engine/stream/device.hpp"
#include "files/hdf5/handle.hpp"

namespace crunch::many_jobs {

namespace fs = std::filesystem;
using sys::ExitCode;

/// Runs programs from file to file as a host such as Python does, without the program's `main`.
class Host {
 public:
  Host() {
    h5::start_library();
    fs::create_directory(folder_);
    (void)job::generate({.shape = {rows, 1024}, .type = {}}, {.address = output::parse_output(file("in.h5"))},
                        2);
  }
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  ~Host() { fs::remove_all(folder_); }

  /// Each has another size, so that it can't live on the buffers that the one before has left.
  void run_job(int number) {
    columns_ = 1000 - number;
    switch (number % 10) {
      case 1:
        CHECK(code_of("x + y") == ExitCode::bad_input);
        break;
      case 3:
        // That an item doesn't fit shows only once the device has started.
        CHECK(code_of("fft(x.reshape(-1))") == ExitCode::bad_input);
        break;
      case 5:
        // This shows only when the result is written.
        CHECK(code_of("(x * 1e-30) * 1e-30 * 1e30 * 1e30") == ExitCode::bad_input);
        break;
      case 7:
        stop_before_the_first_slab();
        break;
      case 9:
        stop_at_any_time_and_resume();
        break;
      default:
        check_energy(number % 4 == 0);
    }
  }

 private:
  static constexpr Index rows = 256;
  static constexpr const char* centred = "y = x - mean(x); sum(abs(fft(y))**2) / sum(y**2)";

  [[nodiscard]] std::string file(const char* name) const { return folder_ / name; }

  ExitCode code_of(const std::string& program, const std::function<void()>& when_planned = [] {}) try {
    const job::JobOptions options{.operation = "eval",
                                  .request = program,
                                  .inputs = {},
                                  .output = {.address = output::parse_output(file("out.h5")), .force = true},
                                  .memory = 1 << 20,
                                  .threads = 3,
                                  .resume = true};
    const auto make = [&](job::Inputs& inputs) {
      const graph::Value x = inputs.open(fmt::format("{}:/result[:,:{}]", file("in.h5"), columns_));
      language::Program compiled = language::compile({.text = program, .inputs = {{"x", x}}});
      when_planned();
      return job::Task{std::move(compiled.graph), program, {}, program};
    };
    (void)job::run_job(options, make, ranks::World(false));
    return ExitCode::done;
  } catch (...) {
    return sys::current_failure().code();
  }

  /// By Parseval's theorem, a transform multiplies the energy by its length.
  void check_energy(bool on_another_thread = false) {
    const auto run = [&] { CHECK(code_of(centred) == ExitCode::done); };
    on_another_thread ? std::thread(run).join() : run();
    const c128 ratio = job::Inputs({}).open_table(file("out.h5")).values({}).at(0);
    CHECK(ratio.re == doctest::Approx(columns_).epsilon(1e-5));
  }

  void stop_before_the_first_slab() {
    std::stop_source stop;
    const sys::StopScope scope(stop.get_token());
    CHECK(code_of(centred, [&] { stop.request_stop(); }) == ExitCode::stopped);
  }

  void stop_at_any_time_and_resume() {
    {
      std::stop_source stop;
      const sys::StopScope scope(stop.get_token());
      const std::jthread user([&] {
        std::this_thread::sleep_for(std::chrono::microseconds(200 * (1000 - columns_)));
        stop.request_stop();
      });
      const ExitCode code = code_of(centred);
      CHECK((code == ExitCode::stopped || code == ExitCode::done));
    }
    check_energy();
  }

  fs::path folder_ = fs::temp_directory_path() / fmt::format("h5crunch-many-jobs-{}", getpid());
  int columns_ = 0;
};

Index heap_bytes() {
  const auto heap = mallinfo2();
  return static_cast<Index>(heap.uordblks + heap.hblkhd);
}

Index entries_in(const char* folder) { return std::distance(fs::directory_iterator(folder), {}); }

/// The limit on open files, the handlers of signals, and the environment.
std::string state_of_process() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  std::string state = std::to_string(files.rlim_cur);
  for (const int signal : {SIGINT, SIGTERM, SIGUSR1, SIGABRT, SIGALRM, SIGXFSZ}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    state += fmt::format(" {}", reinterpret_cast<void*>(action.sa_handler));
  }
  const char* const locking = std::getenv("HDF5_USE_FILE_LOCKING");
  return state + (locking == nullptr ? "" : locking);
}

TEST_CASE("a hundred jobs in one process, with failures and stops among them, leave nothing behind") {
  const std::string state = state_of_process();
  Host host;
  // The first jobs start Kokkos, and fill the tables and free lists of the libraries.
  for (int number = 0; number < 20; ++number) host.run_job(number);
  const Index heap = heap_bytes();
  const Index free_on_device = stream::Device::free_bytes();
  const Index files = entries_in("/proc/self/fd");
  const Index threads = entries_in("/proc/self/task");

  for (int number = 20; number < 100; ++number) host.run_job(number);
  // One job's buffers take a megabyte.
  CHECK(heap_bytes() - heap < 256 << 10);
  CHECK(stream::Device::idle_bytes() == 0);
  CHECK(stream::Device::free_bytes() >= free_on_device);
  CHECK(entries_in("/proc/self/fd") == files);
  // A thread is still listed for a moment after it was joined.
  CHECK(entries_in("/proc/self/task") <= threads + 3);
  CHECK(state_of_process() == state);
}

// It spoils the process's GPU, so it comes last.
TEST_CASE("a fault on the GPU is an exception, also for later jobs" *
          doctest::skip(!stream::Device::is_gpu())) {
  sys::ThreadPool pool(2);
  {
    const stream::Device device(pool);
    const std::shared_ptr<std::byte> lasting = stream::Device::allocate_lasting(1024);
    stream::set_to_zero(device.queue(), lasting.get() + (Index{1} << 44), 1024);
    CHECK_THROWS_AS(device.wait_for_kernels(), SystemError);
  }
  CHECK_THROWS_AS(stream::Device{pool}, SystemError);
}

}  // namespace crunch::many_jobs
