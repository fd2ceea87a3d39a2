// The driver compiles the PTX of a chain, and keeps the result in its own cache on the disk. So no library
// is needed beyond the driver, and a later process finds the kernel ready.

#include "crunch/arrays/compiled/compiler.hpp"

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <deque>
#include <memory>
#include <mutex>
#include <thread>

#include "crunch/arrays/compiled/kernel_text.hpp"
#include "crunch/core/error.hpp"

// The assembler reads the file that nvcc has made of stencils.cu.
asm(".pushsection .rodata\n"
    "crunch_stencils: .incbin \"" CRUNCH_STENCILS
    "\"\n"
    ".byte 0\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const char crunch_stencils[];

namespace crunch::detail::arrays {
namespace {

void require_driver(CUresult status, const char* what) {
  if (status == CUDA_SUCCESS) return;
  const char* reason = "an unknown error";
  cuGetErrorString(status, &reason);
  throw SystemError(std::string(what) + ": " + reason);
}

/// Gives this thread the runtime's context. A failure shows in the next call of the driver.
void use_device(int device) { cudaSetDevice(device); }

/// The kernel stays loaded as long as the context. Loading the PTX itself would hold up the launches of all
/// threads while it is compiled, so that is left to the linker.
CUfunction compile(int device, const Recipe& recipe) {
  // It is never destroyed, since the exit may begin while a chain is compiled.
  static const StencilText& stencils = *new StencilText(crunch_stencils);
  const char* const what = "cannot compile a chain";
  std::string ptx = kernel_text(recipe, stencils);
  use_device(device);
  CUlinkState linker = nullptr;
  require_driver(cuLinkCreate(0, nullptr, nullptr, &linker), what);
  const std::unique_ptr<CUlinkState_st, decltype(&cuLinkDestroy)> owner(linker, cuLinkDestroy);
  require_driver(cuLinkAddData(linker, CU_JIT_INPUT_PTX, ptx.data(), ptx.size() + 1, compiled_kernel_name, 0,
                               nullptr, nullptr),
                 what);
  void* code = nullptr;
  std::size_t code_bytes = 0;
  require_driver(cuLinkComplete(linker, &code, &code_bytes), what);
  CUmodule module = nullptr;
  require_driver(cuModuleLoadData(&module, code), what);
  CUfunction kernel = nullptr;
  require_driver(cuModuleGetFunction(&kernel, module, compiled_kernel_name), what);
  return kernel;
}

class Compiler {
 public:
  /// Null while the interpreter must do the `work`.
  CUfunction kernel_for(int device, const Recipe& recipe, Index work) {
    const std::scoped_lock lock(mutex_);
    const auto found = entries_.try_emplace({device, recipe}).first;
    Entry& entry = found->second;
    if (entry.kernel == nullptr && compilation() == Compilation::at_once)
      entry.kernel = compile(device, recipe);
    if (entry.kernel != nullptr || entry.work >= worthwhile_work) return entry.kernel;
    if ((entry.work += work) >= worthwhile_work) {
      waiting_.push_back(found);
      if (waiting_.size() == 1) thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
    }
    return nullptr;
  }

 private:
  /// In elements times instructions. The interpreter takes some tens of microseconds for it.
  static constexpr Index worthwhile_work = Index{1} << 27;

  struct Entry {
    CUfunction kernel = nullptr;
    /// What the interpreter has done of it.
    Index work = 0;
  };
  using Entries = std::map<std::pair<int, Recipe>, Entry>;

  /// Returns when nothing is left to compile, or at the exit.
  void serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    for (; !waiting_.empty() && !stop.stop_requested(); waiting_.pop_front()) {
      auto& [key, entry] = *waiting_.front();
      CUfunction kernel = nullptr;
      lock.unlock();
      try {
        kernel = compile(key.first, key.second);
      } catch (const SystemError&) {
        // A driver that is older than the toolkit can't read its PTX, and the interpreter carries on.
      }
      lock.lock();
      entry.kernel = kernel;
    }
  }

  std::mutex mutex_;
  Entries entries_;
  /// The first is being compiled.
  std::deque<Entries::iterator> waiting_;
  /// The last member, so that it has ended before the others do.
  std::jthread thread_;
};

}  // namespace

std::function<void(CUstream_st*)> compiled_launcher(int device, const Map& map,
                                                    const MapReduction* reduction) {
  // Loading and storing an element take about as long as so many instructions.
  constexpr Index moving = 8;
  static Compiler compiler;
  if (compilation() == Compilation::never) return {};
  std::optional<CompiledLaunch> plan = plan_compiled(map, reduction);
  if (!plan) return {};
  const CUfunction kernel =
      compiler.kernel_for(device, plan->recipe, map.count * (std::ssize(plan->recipe.steps) + moving));
  if (kernel == nullptr) return {};
  return [device, kernel, plan = std::move(*plan)](CUstream stream) mutable {
    void* arguments[] = {&plan.arguments};
    use_device(device);
    require_driver(cuLaunchKernel(kernel, plan.teams, 1, 1, plan.lanes, 1, 1, plan.scratch_bytes, stream,
                                  arguments, nullptr),
                   "cannot launch a compiled chain");
  };
}

}  // namespace crunch::detail::arrays
