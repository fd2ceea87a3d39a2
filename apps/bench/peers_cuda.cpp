#include <cublas_v2.h>
#include <cufftXt.h>

#include <bit>
#include <memory>

#include "crunch/core/error.hpp"
#include "crunch/team/space.hpp"
#include "peers.hpp"

namespace crunch::bench {
namespace {

void check(int status, const char* call) {
  if (status != 0) throw SystemError(std::string(call) + " failed with status " + std::to_string(status));
}

/// Its default math mode uses no TF32.
cublasHandle_t blas() {
  static const cublasHandle_t handle = [] {
    cublasHandle_t made = nullptr;
    check(cublasCreate(&made), "cublasCreate");
    check(cublasSetStream(made, ExecutionSpace().cuda_stream()), "cublasSetStream");
    return made;
  }();
  return handle;
}

cublasOperation_t operation(char op) {
  return op == 'n' ? CUBLAS_OP_N : (op == 't' ? CUBLAS_OP_T : CUBLAS_OP_C);
}

template <class T>
struct Routines;
template <>
struct Routines<f32> {
  using Value = float;
  static constexpr auto gemm = cublasSgemmStridedBatched;
  static constexpr auto gemv = cublasSgemvStridedBatched;
  static constexpr auto one_gemv = cublasSgemv;
  static constexpr auto syrk = cublasSsyrk;
};
template <>
struct Routines<f64> {
  using Value = double;
  static constexpr auto gemm = cublasDgemmStridedBatched;
  static constexpr auto gemv = cublasDgemvStridedBatched;
  static constexpr auto one_gemv = cublasDgemv;
  static constexpr auto syrk = cublasDsyrk;
};
template <>
struct Routines<c64> {
  using Value = cuComplex;
  static constexpr auto gemm = cublasCgemmStridedBatched;
  static constexpr auto gemv = cublasCgemvStridedBatched;
  static constexpr auto one_gemv = cublasCgemv;
  static constexpr auto syrk = cublasCsyrk;
};
template <>
struct Routines<c128> {
  using Value = cuDoubleComplex;
  static constexpr auto gemm = cublasZgemmStridedBatched;
  static constexpr auto gemv = cublasZgemvStridedBatched;
  static constexpr auto one_gemv = cublasZgemv;
  static constexpr auto syrk = cublasZsyrk;
};

/// Calls `call(routines, one, zero, a, b, c)` in the job's type.
template <class Call>
PeerCall typed(const char* name, const PeerProduct& job, const Call& call) {
  return {name, [=] {
            with_type(job.type, [&]<class T>(T) {
              using Value = typename Routines<T>::Value;
              const auto one = std::bit_cast<Value>(scalar_cast<T>(1.0));
              const Value zero{};
              check(call(Routines<T>{}, &one, &zero, static_cast<Value*>(job.a.data),
                         static_cast<Value*>(job.b.data), static_cast<Value*>(job.c.data)),
                    name);
            });
          }};
}

}  // namespace

PeerCall peer_transform(const PeerTransform& job) {
  const bool forward = job.transform == Transform::fft || job.transform == Transform::rfft;
  const bool real_in = job.transform == Transform::rfft;
  const bool real_out = job.transform == Transform::irfft;
  const cufftType single_type = real_in ? CUFFT_R2C : (real_out ? CUFFT_C2R : CUFFT_C2C);
  const cufftType double_type = real_in ? CUFFT_D2Z : (real_out ? CUFFT_Z2D : CUFFT_Z2Z);
  const auto sizes = [](const Shape& shape) { return std::vector<long long>(shape.begin(), shape.end()); };
  const Index in_item = element_count(job.item(true)) * job.inner;
  const Index out_item = element_count(job.item(false)) * job.inner;

  // A plan has one batch axis. The shorter of the two is a loop.
  const bool over_outer = job.outer >= job.inner;
  const std::shared_ptr<cufftHandle> plan(new cufftHandle{}, [](const cufftHandle* handle) {
    cufftDestroy(*handle);
    delete handle;
  });
  std::size_t work_bytes = 0;
  check(cufftCreate(plan.get()), "cufftCreate");
  check(cufftMakePlanMany64(*plan, static_cast<int>(job.lengths.size()), sizes(job.lengths).data(),
                            sizes(job.item(true)).data(), job.inner, over_outer ? in_item : 1,
                            sizes(job.item(false)).data(), job.inner, over_outer ? out_item : 1,
                            job.is_double ? double_type : single_type, over_outer ? job.outer : job.inner,
                            &work_bytes),
        "cufftMakePlanMany64");
  check(cufftSetStream(*plan, ExecutionSpace().cuda_stream()), "cufftSetStream");

  const Index in_step = (over_outer ? 1 : in_item) * Type{job.is_double, !real_in}.bytes();
  const Index out_step = (over_outer ? 1 : out_item) * Type{job.is_double, !real_out}.bytes();
  return {"cuFFT", [=] {
            for (Index i = 0; i < std::min(job.outer, job.inner); ++i) {
              check(cufftXtExec(*plan, static_cast<char*>(job.in) + i * in_step,
                                static_cast<char*>(job.out) + i * out_step,
                                forward ? CUFFT_FORWARD : CUFFT_INVERSE),
                    "cufftXtExec");
            }
          }};
}

PeerCall peer_gemm(const PeerProduct& job) {
  return typed("cuBLAS gemm", job, [job](auto routines, auto* one, auto* zero, auto* a, auto* b, auto* c) {
    return routines.gemm(blas(), operation(job.a.op), operation(job.b.op), job.m, job.n, job.k, one, a,
                         job.a.pitch, job.a.distance, b, job.b.pitch, job.b.distance, zero, c, job.c.pitch,
                         job.c.distance, job.batch);
  });
}

PeerCall peer_gemv(const PeerProduct& job) {
  return typed("cuBLAS gemv", job, [job](auto routines, auto* one, auto* zero, auto* a, auto* x, auto* y) {
    const Index rows = job.a.op == 'n' ? job.m : job.k;
    const Index columns = job.a.op == 'n' ? job.k : job.m;
    if (job.batch == 1) {
      return routines.one_gemv(blas(), operation(job.a.op), rows, columns, one, a, job.a.pitch, x, 1, zero, y,
                               1);
    }
    return routines.gemv(blas(), operation(job.a.op), rows, columns, one, a, job.a.pitch, job.a.distance, x,
                         1, job.b.distance, zero, y, 1, job.c.distance, job.batch);
  });
}

PeerCall peer_syrk(const PeerProduct& job) {
  return typed(
      "cuBLAS syrk", job, [job](auto routines, auto* one, auto* zero, auto* a, auto* /*b*/, auto* c) {
        cublasStatus_t status = CUBLAS_STATUS_SUCCESS;
        for (Index i = 0; i < job.batch && status == CUBLAS_STATUS_SUCCESS; ++i) {
          status = routines.syrk(blas(), CUBLAS_FILL_MODE_LOWER, job.a.op == 'n' ? CUBLAS_OP_N : CUBLAS_OP_T,
                                 job.n, job.k, one, a + i * job.a.distance, job.a.pitch, zero,
                                 c + i * job.c.distance, job.c.pitch);
        }
        return status;
      });
}

}  // namespace crunch::bench
