#pragma once

#include <cublas_v2.h>
#include <cusolverDn.h>

#include "crunch/core/error.hpp"
#include "crunch/team/buffer.hpp"

namespace crunch::bench {

inline void check(int status, const char* call) {
  if (status != 0) throw SystemError(std::string(call) + " failed with status " + std::to_string(status));
}

/// Its default math mode uses no TF32.
inline cublasHandle_t blas() {
  static const cublasHandle_t handle = [] {
    cublasHandle_t made = nullptr;
    check(cublasCreate(&made), "cublasCreate");
    check(cublasSetStream(made, ExecutionSpace().cuda_stream()), "cublasSetStream");
    return made;
  }();
  return handle;
}

inline cusolverDnHandle_t solver() {
  static const cusolverDnHandle_t handle = [] {
    cusolverDnHandle_t made = nullptr;
    check(cusolverDnCreate(&made), "cusolverDnCreate");
    check(cusolverDnSetStream(made, ExecutionSpace().cuda_stream()), "cusolverDnSetStream");
    return made;
  }();
  return handle;
}

/// Of each item, for the routines that take no stride.
template <class Value>
Buffer<std::uintptr_t> addresses_of(void* first, Index count, Index distance) {
  std::vector<std::uintptr_t> all(count);
  for (Index i = 0; i < count; ++i)
    all[i] = reinterpret_cast<std::uintptr_t>(static_cast<Value*>(first) + i * distance);
  return upload(ExecutionSpace(), "bench::addresses", all);
}

}  // namespace crunch::bench
