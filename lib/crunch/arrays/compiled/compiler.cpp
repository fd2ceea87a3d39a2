#include "crunch/arrays/compiled/compiler.hpp"

#include "crunch/arrays/compiled/kernel_text.hpp"
#include "crunch/team/compilation.hpp"
#include "crunch/team/gpu/driver_kernel.hpp"

// The assembler reads the file that nvcc has made of stencils.cu.
asm(".pushsection .rodata\n"
    "crunch_stencils: .incbin \"" CRUNCH_STENCILS
    "\"\n"
    ".byte 0\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const char crunch_stencils[];

namespace crunch::detail::arrays {
namespace {

std::string text_of(const Recipe& recipe) {
  // It is never destroyed, since the exit may begin while a chain is compiled.
  static const StencilText& stencils = *new StencilText(crunch_stencils);
  return kernel_text(recipe, stencils);
}

struct CompiledChain : DriverKernel {
  CompiledChain(int device, const Recipe& recipe)
      : DriverKernel(device, compiled_kernel_name, [recipe] { return text_of(recipe); }) {}
};

}  // namespace

std::function<void(CUstream_st*)> compiled_launcher(int device, const Map& map,
                                                    const MapReduction* reduction) {
  // Loading and storing an element take about as long as so many instructions.
  constexpr Index moving = 8;
  // In elements times instructions. The interpreter takes some tens of microseconds for it.
  constexpr double worthwhile_work = 1 << 27;
  if (compilation() == Compilation::never) return {};
  std::optional<CompiledLaunch> plan = plan_compiled(map, reduction);
  if (!plan) return {};
  DriverKernel& kernel = kept_for<CompiledChain>(std::pair(device, plan->recipe), device, plan->recipe);
  const Index work = map.count * (std::ssize(plan->recipe.steps) + moving);
  if (!kernel.is_ready(static_cast<double>(work) / worthwhile_work)) return {};
  return [&kernel, plan = std::move(*plan)](CUstream_st* stream) {
    kernel.launch(stream, plan.teams, plan.lanes, plan.scratch_bytes, &plan.arguments);
  };
}

}  // namespace crunch::detail::arrays
