#pragma once

#include <optional>

#include "files/conventions/auxiliaries.hpp"

namespace crunch::h5 {

/// An auxiliary variable of an input, as it lies along the axes of a result: sliced, flipped and joined as
/// those were.
class CarriedVariable {
 public:
  using Variable = Auxiliaries::Variable;

  /// For a `variable` of the input that `result[axis]` begins with. Nothing if the result lacks another of
  /// its axes, or if one of the joined inputs has no such variable.
  [[nodiscard]] static std::optional<CarriedVariable> along(const Axes& result, int axis,
                                                            const Variable& variable);

  /// Calls `visit` with its cells, part by part, for as long as that returns true.
  bool all_parts(const std::function<bool(const Region&, const Cells&)>& visit) const;

  /// For each of its axes: that of the result, or `Variable::own`.
  std::vector<int> axes;
  Shape shape;
  CoordinateTypePointer type;

 private:
  /// The stretches of one of its axes, and where each begins.
  struct Stretches {
    std::vector<AxisOrigin> origins;
    Shape starts{0};
  };

  void add_axis(int axis, std::vector<AxisOrigin> origins);
  /// False unless all joined inputs have the variable, in types that convert.
  bool unite_types();
  [[nodiscard]] Cells read(const Variable& variable, const std::vector<AxisOrigin>& places,
                           const Region& tile) const;

  std::string name_;
  std::vector<Stretches> stretches_;
  /// The axis whose stretches say which input to read.
  std::size_t leading_ = 0;
};

}  // namespace crunch::h5
