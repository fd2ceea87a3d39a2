#pragma once

#include "crunch/ops/scaling.hpp"

namespace crunch::ops {

struct GramRequest {
  enum class Part { full, lower, upper };

  std::string a;
  Shape axes{-2, -1};
  bool of_rows = false;
  bool conjugate = true;
  Part triangle = Part::full;
  Scaling scaling{};
  bool column_major = false;
};

[[nodiscard]] std::unique_ptr<stream::Operation> make_gram(const GramRequest& request,
                                                           stream::Inputs& inputs);

}  // namespace crunch::ops
