#pragma once

#include "crunch/ops/operands.hpp"

namespace crunch::ops {

struct QrRequest {
  std::string a;
  bool column_major = false;
};

[[nodiscard]] std::unique_ptr<stream::Operation> make_qr(const QrRequest& request, stream::Inputs& inputs);

}  // namespace crunch::ops
