// These have no peer. They are set against a copy of the bytes that they must read and write.

#include "crunch/arrays/copy.hpp"
#include "crunch/arrays/elementwise.hpp"
#include "crunch/arrays/reduce.hpp"
#include "drawn_chain.hpp"
#include "measure.hpp"

namespace crunch::bench {
namespace {

/// `array`, broadcast to `shape`.
AnyArray any_array(const Array& array, Type type, const Shape& shape) {
  Shape strides = dense_strides(array.shape());
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    if (array.shape()[axis] == 1) strides[axis] = 0;
  }
  strides.insert(strides.begin(), shape.size() - strides.size(), 0);
  return {array.data(), type, shape, strides};
}

}  // namespace

Result run_elementwise(const Case& job) {
  auto function = Function::negative;
  while (name_of(function) != job.function) function = Function{static_cast<int>(function) + 1};
  const Type type = result_type(function, job.type);
  const Array out(type, job.shape);
  std::vector<Array> arrays;
  std::vector<ArrayOrConstant> operands;
  Index bytes = out.bytes();
  for (int k = 0; k < arity_of(function); ++k) {
    const Array& array = arrays.emplace_back(job.type, k == 0 ? job.shape : job.second);
    array.randomise();
    operands.emplace_back(any_array(array, job.type, job.shape));
    bytes += array.bytes();
  }
  const ExecutionSpace space;
  const AnyArray to = any_array(out, type, job.shape);
  return {.plan = job.function + (arrays.size() > 1 ? " with " + to_string(job.second) : ""),
          .seconds = seconds_of([&] { apply_function(space, function, job.type, operands, to); }),
          .copy_seconds = copy_seconds(bytes)};
}

Result run_chain(const Case& job) {
  const DrawnChain drawn(job.type, job.shape, static_cast<int>(job.second[0]), job.second[1]);
  std::vector<Array> arrays;
  std::vector<AnyArray> operands;
  Index bytes = 0;
  for (const Shape& shape : drawn.shapes()) {
    const Array& array = arrays.emplace_back(job.type, shape);
    array.randomise();
    operands.push_back(any_array(array, job.type, job.shape));
    bytes += array.bytes();
  }
  const ExecutionSpace space;
  if (job.function.empty()) {
    const Array out(job.type, job.shape);
    const AnyArray to = any_array(out, job.type, job.shape);
    return {.plan = drawn.text(),
            .seconds = seconds_of([&] { apply_chain(space, drawn.chain(), operands, to); }),
            .copy_seconds = copy_seconds(bytes + out.bytes())};
  }
  const ChainedStep step{operands, static_cast<int>(job.second[2])};
  const auto axis = job.shape.begin() + step.axis;
  const Index items = element_count(job.shape) / *axis;
  const Array out(job.type, {items});
  Reduce reduce({ReduceTo::sum, job.type, *axis, element_count({axis + 1, job.shape.end()})});
  reduce.reserve(space, items, *axis);
  return {.plan = "sum along " + std::to_string(step.axis) + " of " + drawn.text(),
          .seconds = seconds_of([&] { reduce(space, drawn.chain(), step, out.data()); }),
          .copy_seconds = copy_seconds(bytes + out.bytes())};
}

Result run_reduce(const Case& job) {
  const auto axis = job.shape.begin() + job.second[0];
  const Array in(job.type, job.shape);
  const ReduceStep step{in.data(), element_count({job.shape.begin(), axis}), *axis,
                        element_count({axis + 1, job.shape.end()})};
  const ReduceTo to = job.function == "sum"   ? ReduceTo::sum
                      : job.function == "max" ? ReduceTo::max
                                              : ReduceTo::argmax;
  const ReduceOptions options{to, job.type, step.terms, step.inner};
  const Array out(options.result_type(), {step.outer, step.inner});
  in.randomise();
  const ExecutionSpace space;
  Reduce reduce(options);
  return {.plan = job.function + " along " + std::to_string(job.second[0]) + ", " + reduce.describe(),
          .plan_seconds = seconds_once([&] { reduce.reserve(space, step.outer * step.inner, step.terms); }),
          .seconds = seconds_of([&] { reduce(space, step, out.data()); }),
          .copy_seconds = copy_seconds(in.bytes() + out.bytes())};
}

Result run_transpose(const Case& job) {
  const Array in(job.type, job.shape);
  AnyArray from{in.data(), job.type, {}, {}};
  for (const Index axis : job.second) {
    from.shape.push_back(job.shape[axis]);
    from.strides.push_back(dense_strides(job.shape)[axis]);
  }
  const Array out(job.type, from.shape);
  in.randomise();
  const ExecutionSpace space;
  const AnyArray to = any_array(out, job.type, from.shape);
  return {.plan = "to the order " + to_string(job.second),
          .seconds = seconds_of([&] { copy_array(space, from, to); }),
          .copy_seconds = copy_seconds(2 * in.bytes())};
}

}  // namespace crunch::bench
