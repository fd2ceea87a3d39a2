// Arrays of one value, diagonal matrices, and grids.

#include <algorithm>
#include <cmath>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/assignment.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"

namespace crunch::language {
namespace {

Type type_or(const Object& dtype, Type otherwise) { return dtype.is_none() ? otherwise : dtype.data_type(); }

Array filled_with(Builder& builder, const Shape& shape, Type type, const Object& value) {
  if (value.is_number()) return builder.filled(shape, type, value.number);
  return broadcast_to(builder.array_of(value, type), shape);
}

Object full(const Given& given) {
  const Object& value = given["fill_value"];
  const Type type = given["dtype"].is_none() ? given.array("fill_value").type : given["dtype"].data_type();
  return filled_with(given.builder, given["shape"].integers(), type, value);
}

/// It has the axes of its model, but not the units.
Array filled_like(const Array& model, const Object& value, const Given& given) {
  Builder& builder = given.builder;
  const Type type = type_or(given["dtype"], model.type);
  if (!given["shape"].is_none()) return filled_with(builder, given["shape"].integers(), type, value);
  const Array element = builder.array_of(value, type);
  return builder.with_axes_of(broadcast_to(element, model.shape()), model).arranged_as(model.arrangement);
}

Definition like(const std::string& name, const std::string& model, const char* help, int value) {
  return {name + "(" + model + ", dtype=None, !order='K', !subok=True, shape=None, !device=None)", help,
          [=](const Given& given) { return filled_like(given.array(model), value, given); }};
}

/// Whether `column - row` compares with `k` by this function, for each element of a matrix.
Array compared_with_diagonal(Builder& builder, Function function, Index rows, Index columns, Index k) {
  const Index offset = std::clamp(k, -std::max<Index>(rows, 0) - 1, std::max<Index>(columns, 0) + 1);
  return apply(function, {ramp(builder, columns), expanded(ramp(builder, rows), 1) + offset});
}

Object tri(const Given& given) {
  const Index rows = given["N"].integer();
  return converted(compared_with_diagonal(given.builder, Function::less_equal, rows,
                                          given["M"].integer_if_given().value_or(rows), given["k"].integer()),
                   type_or(given["dtype"], given.builder.made_type()));
}

Array on_diagonal(const Array& v, Index k) {
  const Index gap = std::abs(std::clamp<Index>(k, -(Index{1} << 48), Index{1} << 48));
  const Index order = v.size() + gap;
  const Array values = expanded(padded(v, 0, 0, gap), k >= 0 ? 1 : 0);
  return where(compared_with_diagonal(*v.builder, Function::equal, order, order, k), values,
               Object::truth(false));
}

Object diag(const Given& given) {
  const Array v = given.array("v");
  if (v.rank() != 1 && v.rank() != 2)
    throw InputError("diag takes a vector or a matrix, not " + given["v"].describe());
  return v.rank() == 1 ? on_diagonal(v, given["k"].integer()) : diagonal(v, given["k"].integer(), 0, 1);
}

/// Each row along its own axis of all. Unless the grid is sparse, it is repeated along the others.
std::vector<Object> grid_of_rows(const std::vector<Array>& rows, bool is_sparse) {
  Shape shape;
  for (const Array& row : rows) shape.push_back(row.size());
  std::vector<Object> grid;
  for (int axis = 0; axis < std::ssize(rows); ++axis) {
    Shape own(rows.size(), 1);
    own[axis] = shape[axis];
    const Array placed = reshaped(reshaped(rows[axis], {shape[axis]}), own);
    grid.emplace_back(is_sparse ? placed : broadcast_to(placed, shape));
  }
  return grid;
}

Object meshgrid(const Given& given) {
  std::vector<Array> rows;
  for (const Object& one : given["xi"].items) rows.push_back(given.builder.array_of(one));
  const bool swaps = one_of<bool>(given["indexing"], {{"'xy'", true}, {"'ij'", false}}) && rows.size() > 1;
  if (swaps) std::swap(rows[0], rows[1]);
  std::vector<Object> grid = grid_of_rows(rows, given["sparse"].is_true());
  if (swaps) std::swap(grid[0], grid[1]);
  return Object::tuple(std::move(grid));
}

Object indices(const Given& given) {
  const Type type = type_or(given["dtype"], dtype::int64);
  std::vector<Array> rows;
  for (const Object& extent : given["dimensions"].sequence())
    rows.push_back(converted(ramp(given.builder, extent.integer()), type));
  const std::vector<Object> grid = grid_of_rows(rows, given["sparse"].is_true());
  if (given["sparse"].is_true()) return Object::tuple(grid);
  return grid.empty() ? given.builder.filled({0}, type, {}) : stacked(given.builder, grid, 0);
}

/// `base ** linspace(first, last)`, in double.
Array powers_between(double base, double first, double last, const Given& given) {
  const Object exponents =
      called(given.builder, "linspace",
             {first, last, given["num"], given["endpoint"], Object::truth(false), dtype::float64});
  return apply(Function::power, {base, exponents});
}

Object logspace(const Given& given) {
  return converted(powers_between(given["base"].real(), given["start"].real(), given["stop"].real(), given),
                   type_or(given["dtype"], given.builder.made_type()));
}

Object geomspace(const Given& given) {
  const double start = given["start"].real();
  const double stop = given["stop"].real();
  if (start == 0 || stop == 0) throw InputError("a geometric sequence can't include zero");
  const double sign = start < 0 ? -1 : 1;
  Array values = powers_between(10, std::log10(sign * start), std::log10(sign * stop), given) * sign;
  // The ends are exact.
  if (values.size() > 0) values = assigned(values, 0, start);
  if (values.size() > 1 && given["endpoint"].is_true()) values = assigned(values, -1, stop);
  return converted(values, type_or(given["dtype"], given.builder.made_type()));
}

}  // namespace

Chapter filled_arrays_chapter() {
  using G = const Given&;
  return {
      "Filled arrays and grids",
      {{"full(shape, fill_value, dtype=None, !order='C', !device=None)", "One value everywhere", full},
       {"empty(shape, dtype=None, !order='C', !device=None)", "An array to assign to, which holds zeros",
        [](G given) { return called(given.builder, "zeros", {given["shape"], given["dtype"]}); }},
       like("zeros_like", "a", "Zeros, with the shape, the type and the axes of a", 0),
       like("ones_like", "a", "The same with ones", 1),
       like("empty_like", "prototype", "As zeros_like", 0),
       {"full_like(a, fill_value, dtype=None, !order='K', !subok=True, shape=None, !device=None)",
        "The same with any value",
        [](G given) { return filled_like(given.array("a"), given["fill_value"], given); }},
       {"identity(n, dtype=None)", "The identity matrix",
        [](G given) { return called(given.builder, "eye", {given["n"], {}, 0, given["dtype"]}); }},
       {"tri(N, M=None, k=0, dtype=None)", "Ones on and below a diagonal", tri},
       {"diag(v, k=0)", "The matrix with a vector on a diagonal, or that diagonal of a matrix", diag,
        Sharing::as_views},
       {"diagflat(v, k=0)", "The matrix with all elements of v on a diagonal",
        [](G given) { return on_diagonal(reshaped(given.array("v"), {-1}), given["k"].integer()); }},
       {"meshgrid(*xi, !copy=True, sparse=False, indexing='xy')",
        "Each coordinate at every point of their grid", meshgrid},
       {"indices(dimensions, dtype=None, sparse=False)", "Each index at every place of this shape", indices},
       {"logspace(start, stop, num=50, endpoint=True, base=10.0, dtype=None)",
        "Powers with evenly spaced exponents", logspace},
       {"geomspace(start, stop, num=50, endpoint=True, dtype=None)", "Values in a constant ratio",
        geomspace}}};
}

}  // namespace crunch::language
