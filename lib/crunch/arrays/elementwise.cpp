#include "crunch/arrays/elementwise.hpp"

#include "crunch/arrays/detail/kernels.hpp"
#include "crunch/team/detail/profiling.hpp"

namespace crunch {
namespace {

using namespace detail::arrays;

/// Puts the axes of all arrays in the order in which the last one lies in memory.
void follow_last(std::vector<AnyArray>& arrays) {
  const Shape& strides = arrays.back().strides;
  for (std::size_t sorted = 1; sorted < strides.size(); ++sorted) {
    for (std::size_t axis = sorted; axis > 0 && std::abs(strides[axis - 1]) < std::abs(strides[axis]);
         --axis) {
      for (AnyArray& array : arrays) {
        std::swap(array.shape[axis - 1], array.shape[axis]);
        std::swap(array.strides[axis - 1], array.strides[axis]);
      }
    }
  }
}

/// Adds it to a chain, and an array also to the chain's operands.
int add_argument(Chain& chain, std::vector<AnyArray>& arrays, const ArrayOrConstant& argument, Type type) {
  const auto* const array = std::get_if<AnyArray>(&argument);
  if (array == nullptr) return chain.constant(std::get<Literal>(argument), type);
  arrays.push_back(*array);
  return chain.operand(type);
}

}  // namespace

void apply_chain(const ExecutionSpace& space, const Chain& chain, const std::vector<AnyArray>& operands,
                 const AnyArray& to, const Machine& machine) {
  const ProfilingRegion region("crunch::apply_chain");
  require_launchable(chain, operands, to.shape);
  if (to.type != chain.result_type() || to.strides.size() != to.shape.size()) {
    throw std::invalid_argument("the result must have the call's type, and a stride for each axis");
  }
  if (element_count(to.shape) == 0) return;
  std::vector<AnyArray> arrays = operands;
  arrays.push_back(to);
  follow_last(arrays);
  for_each_map(program_for(chain, operands, machine), arrays, arrays.back().shape, {}, [&](const Map& map) {
#ifndef KOKKOS_ENABLE_CUDA
    if (machine.is_cpu) return launch_on_cpu(space, map);
#endif
    detail::linked(map_on_gpu)(space, machine, map, nullptr);
  });
}

void apply_function(const ExecutionSpace& space, Function function, Type type,
                    const std::vector<ArrayOrConstant>& operands, const AnyArray& to,
                    const Machine& machine) {
  const ProfilingRegion region("crunch::apply_function");
  Chain chain;
  std::vector<AnyArray> arrays;
  std::vector<int> arguments;
  arguments.reserve(operands.size());
  for (const ArrayOrConstant& operand : operands)
    arguments.push_back(add_argument(chain, arrays, operand, type));
  const int value = chain.apply(function, arguments);
  if (to.type == result_type(function, type)) chain.convert(value, to.type);
  apply_chain(space, chain, arrays, to, machine);
}

void convert_array(const ExecutionSpace& space, const ArrayOrConstant& from, const AnyArray& to,
                   const Machine& machine) {
  const ProfilingRegion region("crunch::convert_array");
  const auto* const array = std::get_if<AnyArray>(&from);
  Chain chain;
  std::vector<AnyArray> arrays;
  chain.convert(add_argument(chain, arrays, from, array != nullptr ? array->type : to.type), to.type);
  apply_chain(space, chain, arrays, to, machine);
}

}  // namespace crunch
