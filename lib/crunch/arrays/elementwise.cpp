#include "crunch/arrays/elementwise.hpp"

#include "crunch/arrays/detail/formulas.hpp"
#include "crunch/arrays/detail/kernels.hpp"
#include "crunch/team/detail/profiling.hpp"

namespace crunch {
namespace {

using namespace detail::arrays;

using MapBatch = Batch<max_arity + 1>;

/// The array with the number `k` in `batch`.
MapArray map_array(const AnyArray& array, const MapBatch& batch, int k) {
  Shape extents;
  Shape strides;
  for (int axis = batch.rank - 1; axis >= 0; --axis) {
    extents.push_back(batch.extents[axis].value());
    strides.push_back(batch.strides[axis][k]);
  }
  return {.data = static_cast<std::byte*>(array.data) + batch.origin[k] * array.type.bytes(),
          .places = BatchAxes<1>(extents, {strides}).batches().front()};
}

void launch_map(const ExecutionSpace& space, const Machine& machine, const Map& map) {
#ifndef KOKKOS_ENABLE_CUDA
  if (machine.is_cpu) return launch_on_cpu(space, map);
#endif
  detail::linked(map_on_gpu)(space, machine, map);
}

void map_arrays(const ExecutionSpace& space, const Machine& machine, Function function, Type type,
                const std::vector<ArrayOrConstant>& operands, const AnyArray& to) {
  std::array<Shape, max_arity + 1> strides;
  strides.fill(Shape(to.shape.size(), 0));
  strides.back() = to.strides;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    if (const auto* const array = std::get_if<AnyArray>(&operands[k])) {
      if (array->type != type || array->shape != to.shape) {
        throw std::invalid_argument("an operand must have the call's type and the result's shape");
      }
      strides[k] = array->strides;
    }
  }
  for (const MapBatch& batch : BatchAxes<max_arity + 1>(to.shape, strides).follow(to.strides).batches()) {
    Map map{function, type, to.type, static_cast<int>(operands.size())};
    for (int k = 0; k < map.arity; ++k) {
      const auto* const array = std::get_if<AnyArray>(&operands[k]);
      map.operands[k] =
          array != nullptr ? map_array(*array, batch, k) : MapArray{.constant = std::get<c128>(operands[k])};
    }
    map.result = map_array(to, batch, max_arity);
    launch_map(space, machine, map);
  }
}

}  // namespace

void apply_function(const ExecutionSpace& space, Function function, Type type,
                    const std::vector<ArrayOrConstant>& operands, const AnyArray& to,
                    const Machine& machine) {
  const ProfilingRegion region("crunch::apply_function");
  if (std::ssize(operands) != arity_of(function) || (type.is_complex && !takes_complex(function)) ||
      to.type != result_type(function, type)) {
    throw std::invalid_argument(std::string(name_of(function)) + " has other operands or another result");
  }
  map_arrays(space, machine, function, type, operands, to);
}

void convert_array(const ExecutionSpace& space, const ArrayOrConstant& from, const AnyArray& to,
                   const Machine& machine) {
  const ProfilingRegion region("crunch::convert_array");
  const auto* const array = std::get_if<AnyArray>(&from);
  map_arrays(space, machine, conversion, array != nullptr ? array->type : to.type, {from}, to);
}

}  // namespace crunch
