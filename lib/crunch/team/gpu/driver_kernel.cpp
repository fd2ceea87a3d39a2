#include "crunch/team/gpu/driver_kernel.hpp"

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <deque>
#include <memory>
#include <thread>

#include "crunch/core/error.hpp"
#include "crunch/team/compilation.hpp"

namespace crunch::detail {
namespace {

void require_driver(CUresult status, const char* action, const char* name) {
  if (status == CUDA_SUCCESS) return;
  const char* reason = "an unknown error";
  cuGetErrorString(status, &reason);
  throw SystemError(std::string("cannot ") + action + " " + name + ": " + reason);
}

/// Gives this thread the runtime's context. A failure shows in the next call of the driver.
void use_device(int device) { cudaSetDevice(device); }

/// The kernel stays loaded as long as the context. Loading the PTX itself would hold up the launches of all
/// threads while it is compiled, so that is left to the linker.
CUfunction load_ptx(int device, const char* name, std::string ptx) {
  const auto require = [&](CUresult status) { require_driver(status, "compile", name); };
  use_device(device);
  CUlinkState linker = nullptr;
  require(cuLinkCreate(0, nullptr, nullptr, &linker));
  const std::unique_ptr<CUlinkState_st, decltype(&cuLinkDestroy)> owner(linker, cuLinkDestroy);
  require(cuLinkAddData(linker, CU_JIT_INPUT_PTX, ptx.data(), ptx.size() + 1, name, 0, nullptr, nullptr));
  void* code = nullptr;
  std::size_t code_bytes = 0;
  require(cuLinkComplete(linker, &code, &code_bytes));
  CUmodule module = nullptr;
  require(cuModuleLoadData(&module, code));
  CUfunction kernel = nullptr;
  require(cuModuleGetFunction(&kernel, module, name));
  int most_scratch = 0;
  require(cuDeviceGetAttribute(&most_scratch, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, device));
  require(cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, most_scratch));
  return kernel;
}

/// Runs jobs in turn, on a thread that lives only while there are some.
class BackgroundJobs {
 public:
  void add(std::function<void()> job) {
    const std::scoped_lock lock(mutex_);
    waiting_.push_back(std::move(job));
    if (waiting_.size() == 1) thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
  }

 private:
  void serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    for (; !waiting_.empty() && !stop.stop_requested(); waiting_.pop_front()) {
      const std::function<void()>& job = waiting_.front();
      lock.unlock();
      job();
      lock.lock();
    }
  }

  std::mutex mutex_;
  /// The first is running.
  std::deque<std::function<void()>> waiting_;
  /// The last member, so that it has ended before the others do.
  std::jthread thread_;
};

}  // namespace

bool DriverKernel::is_ready(double share) {
  static BackgroundJobs background;
  const Compilation when = compilation();
  if (when == Compilation::never) return false;
  if (when == Compilation::at_once) compile();
  if (function_ != nullptr) return true;
  if (const double before = shares_.fetch_add(share); before < 1 && before + share >= 1) {
    background.add([this] {
      try {
        compile();
      } catch (const SystemError&) {
        // A driver that is older than the toolkit can't read its PTX, and the general kernel carries on.
      }
    });
  }
  return false;
}

void DriverKernel::compile() {
  const std::scoped_lock lock(compiling_);
  if (!text_) return;
  if (std::string ptx = text_(); !ptx.empty()) function_ = load_ptx(device_, name_, std::move(ptx));
  text_ = nullptr;
}

void DriverKernel::launch(CUstream stream, Index teams, int lanes, int scratch_bytes,
                          const void* argument) const {
  void* arguments[] = {const_cast<void*>(argument)};
  use_device(device_);
  require_driver(
      cuLaunchKernel(function_, teams, 1, 1, lanes, 1, 1, scratch_bytes, stream, arguments, nullptr),
      "launch", name_);
}

}  // namespace crunch::detail
