#include "engine/stream/device.hpp"

#include <atomic>
#include <future>
#include <mutex>

#include "crunch/core/host_threads.hpp"
#include "crunch/team/buffer.hpp"
#include "crunch/team/threads.hpp"
#include "engine/graph/queue.hpp"
#include "engine/stream/device/backend.hpp"
#include "engine/stream/device/block_store.hpp"

extern "C" int openblas_get_num_threads();
extern "C" void openblas_set_num_threads(int threads);

namespace crunch::stream {
namespace {

/// The files that a job writes are made to survive this, as they survive a kill.
[[noreturn]] void exit_after_fault(const char* message) {
  constexpr int system_failure = 3;
  // Of several threads that meet the fault, one reports it.
  static std::mutex first;
  first.lock();
  std::fprintf(stderr, "error: %s\n", message);
  std::_Exit(system_failure);
}

/// The process has one set, since a GPU takes time to make them.
struct Queues {
  Queue kernels{backend::new_instance()};
  ExecutionSpace uploads = backend::new_instance();
  ExecutionSpace downloads = backend::new_instance();
  std::mutex uploading;
  std::mutex downloading;
};

std::atomic<bool> owns_process = false;

void end_kokkos() {
  if (Kokkos::is_initialized() && backend::may_free()) Kokkos::finalize();
}

Queues* start_kokkos(int threads) {
  backend::require_device();
  // Under mpirun or srun, Kokkos picks a GPU by the rank's number on its node.
  initialize_kokkos(threads);
  std::atexit(end_kokkos);
  if (owns_process) on_device_fault(exit_after_fault);
  // They are never destroyed: at the exit, CUDA may have ended first.
  static auto* const queues = new Queues;
  return queues;
}

/// The first call starts Kokkos. OpenMP must be started by the thread that will use it.
const std::shared_future<Queues*>& started_queues(int threads) {
  static const std::shared_future<Queues*> queues =
      std::async(on_gpu ? std::launch::async : std::launch::deferred, start_kokkos, threads);
  return queues;
}

/// A lasting buffer may be dropped as late as the exit, so this is never destroyed either.
BlockStore& blocks() {
  static auto* const store = new BlockStore;
  return *store;
}

}  // namespace

struct Device::State {
  explicit State(HostThreads& pool) : queues(*started_queues(pool.threads()).get()), threads(pool) {}

  Queues& queues;
  UseThreads threads;
  /// The kernels set it to one, and the process may share its OpenBLAS with NumPy.
  int blas_threads = openblas_get_num_threads();
};

Device::Device(HostThreads& pool) : state_(std::make_unique<State>(pool)) {
  backend::use_on_this_thread(queue().space);
  // This throws if an earlier job has faulted, where Kokkos would abort.
  wait_for_kernels();
  blocks().begin_job();
}

Device::~Device() {
  if (owns_process) return;
  blocks().end_job();
  if (openblas_get_num_threads() != state_->blas_threads) openblas_set_num_threads(state_->blas_threads);
}

void Device::start_early() {
  if (on_gpu) started_queues(1);
}

void Device::own_process() { owns_process = true; }

bool Device::is_gpu() { return on_gpu; }

std::string Device::backend() { return ExecutionSpace::name(); }

std::string Device::name() { return backend::device_name(); }

Index Device::free_bytes() { return backend::free_bytes(); }

void Device::finish_profiling() {
  if (!Kokkos::Tools::profileLibraryLoaded()) return;
  started_queues(1).wait();
  end_kokkos();
}

std::byte* Device::allocate(Index bytes) { return blocks().take_for_pass(bytes, false).device; }

Mirrored Device::allocate_mirrored(Index bytes) { return blocks().take_for_pass(bytes, on_gpu); }

void Device::recycle_buffers(Index room) { blocks().end_pass(room); }

std::shared_ptr<std::byte> Device::allocate_lasting(Index bytes) { return blocks().take_lasting(bytes); }

Index Device::idle_bytes() { return blocks().idle_bytes(); }

void Device::upload(Mirrored buffer, Index bytes) const {
  const std::scoped_lock lock(state_->queues.uploading);
  upload_bytes(state_->queues.uploads, buffer.device, buffer.host, bytes);
}

void Device::download(Mirrored buffer, Index bytes) const {
  const std::scoped_lock lock(state_->queues.downloading);
  download_bytes(state_->queues.downloads, buffer.host, buffer.device, bytes);
}

const Queue& Device::queue() const { return state_->queues.kernels; }

void Device::wait_for_kernels() const { wait_for(state_->queues.kernels.space); }

void Device::copy_in(std::byte* device, const std::byte* host, Index bytes) const {
  upload_bytes(queue().space, device, host, bytes);
}

void Device::copy_out(std::byte* host, const std::byte* device, Index bytes) const {
  download_bytes(queue().space, host, device, bytes);
}

}  // namespace crunch::stream
