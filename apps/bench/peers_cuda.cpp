#include <cufftXt.h>

#include <bit>
#include <memory>

#include "cuda_libraries.hpp"
#include "peer_vkfft.hpp"
#include "peers.hpp"

namespace crunch::bench {
namespace {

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
  static constexpr auto trsm = cublasStrsmBatched;
  static constexpr auto geam = cublasSgeam;
  static constexpr auto potrf = cusolverDnSpotrfBatched;
  static constexpr auto getrf = cublasSgetrfBatched;
  static constexpr auto getrs = cublasSgetrsBatched;
  static constexpr auto geqrf = cublasSgeqrfBatched;
};
template <>
struct Routines<f64> {
  using Value = double;
  static constexpr auto gemm = cublasDgemmStridedBatched;
  static constexpr auto gemv = cublasDgemvStridedBatched;
  static constexpr auto one_gemv = cublasDgemv;
  static constexpr auto syrk = cublasDsyrk;
  static constexpr auto trsm = cublasDtrsmBatched;
  static constexpr auto geam = cublasDgeam;
  static constexpr auto potrf = cusolverDnDpotrfBatched;
  static constexpr auto getrf = cublasDgetrfBatched;
  static constexpr auto getrs = cublasDgetrsBatched;
  static constexpr auto geqrf = cublasDgeqrfBatched;
};
template <>
struct Routines<c64> {
  using Value = cuComplex;
  static constexpr auto gemm = cublasCgemmStridedBatched;
  static constexpr auto gemv = cublasCgemvStridedBatched;
  static constexpr auto one_gemv = cublasCgemv;
  static constexpr auto syrk = cublasCsyrk;
  static constexpr auto trsm = cublasCtrsmBatched;
  static constexpr auto geam = cublasCgeam;
  static constexpr auto potrf = cusolverDnCpotrfBatched;
  static constexpr auto getrf = cublasCgetrfBatched;
  static constexpr auto getrs = cublasCgetrsBatched;
  static constexpr auto geqrf = cublasCgeqrfBatched;
};
template <>
struct Routines<c128> {
  using Value = cuDoubleComplex;
  static constexpr auto gemm = cublasZgemmStridedBatched;
  static constexpr auto gemv = cublasZgemvStridedBatched;
  static constexpr auto one_gemv = cublasZgemv;
  static constexpr auto syrk = cublasZsyrk;
  static constexpr auto trsm = cublasZtrsmBatched;
  static constexpr auto geam = cublasZgeam;
  static constexpr auto potrf = cusolverDnZpotrfBatched;
  static constexpr auto getrf = cublasZgetrfBatched;
  static constexpr auto getrs = cublasZgetrsBatched;
  static constexpr auto geqrf = cublasZgeqrfBatched;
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

/// What the batched factorisations want beside the data: the address of each item, and room for their
/// findings.
template <class T>
struct Factoring : Routines<T> {
  using Value = typename Routines<T>::Value;

  explicit Factoring(const PeerFactors& job)
      : reflectors(allocate<Value>(ExecutionSpace(), "bench::reflectors", job.batch * job.columns)),
        pivots(allocate<int>(ExecutionSpace(), "bench::pivots", job.batch * job.rows)),
        findings(allocate<int>(ExecutionSpace(), "bench::findings", job.batch)),
        matrices(addresses_of<Value>(job.a, job.batch, job.rows * job.columns)),
        vectors(addresses_of<Value>(job.b != nullptr ? job.b : reflectors.data(), job.batch, job.columns)) {}

  [[nodiscard]] Value** a() const { return reinterpret_cast<Value**>(matrices.data()); }
  [[nodiscard]] Value** b() const { return reinterpret_cast<Value**>(vectors.data()); }

  Buffer<Value> reflectors;
  Buffer<int> pivots;
  Buffer<int> findings;
  Buffer<std::uintptr_t> matrices;
  Buffer<std::uintptr_t> vectors;
};

/// Calls `call(factoring, choice)`, for each of `choices`.
template <class Choice, class Call>
std::vector<PeerCall> factorings(const char* name, const PeerFactors& job,
                                 std::initializer_list<Choice> choices, const Call& call) {
  std::vector<PeerCall> calls;
  with_type(job.type, [&]<class T>(T) {
    const Factoring<T> factoring(job);
    for (const Choice choice : choices)
      calls.push_back({name, [=] { check(call(factoring, choice), name); }});
  });
  return calls;
}

}  // namespace

PeerCall peer_transform(const PeerTransform& job) {
  const bool forward = job.transform == Transform::fft || job.transform == Transform::rfft;
  const bool real_in = job.transform == Transform::rfft;
  const bool real_out = job.transform == Transform::irfft;
  const cufftType single_type = real_in ? CUFFT_R2C : (real_out ? CUFFT_C2R : CUFFT_C2C);
  const cufftType double_type = real_in ? CUFFT_D2Z : (real_out ? CUFFT_Z2D : CUFFT_Z2Z);
  const auto sizes = [](const Shape& shape) { return std::vector<long long>(shape.begin(), shape.end()); };
  const Index in_item = job.in_distance > 0 ? job.in_distance : element_count(job.item(true)) * job.inner;
  const Index out_item = element_count(job.item(false)) * job.inner;

  // A plan has one batch axis. The shorter of the two is a loop.
  const bool over_outer = job.outer >= job.inner;
  const std::shared_ptr<cufftHandle> plan(new cufftHandle{}, [](const cufftHandle* handle) {
    cufftDestroy(*handle);
    delete handle;
  });
  std::size_t work_bytes = 0;
  check(cufftCreate(plan.get()), "cufftCreate");
  check(cufftMakePlanMany64(
            *plan, static_cast<int>(job.lengths.size()), sizes(job.lengths).data(),
            sizes(job.item(true)).data(), job.inner, over_outer ? in_item : 1, sizes(job.item(false)).data(),
            job.transposed ? job.outer : job.inner, over_outer && !job.transposed ? out_item : 1,
            job.is_double ? double_type : single_type, over_outer ? job.outer : job.inner, &work_bytes),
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

std::optional<PeerCall> second_peer_transform([[maybe_unused]] const PeerTransform& job) {
#ifdef CRUNCH_VKFFT
  return vkfft_transform(job, ExecutionSpace().cuda_stream());
#else
  return std::nullopt;
#endif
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

std::vector<PeerCall> peer_cholesky(const PeerFactors& job) {
  return factorings("cuSOLVER potrf", job, {CUBLAS_FILL_MODE_UPPER, CUBLAS_FILL_MODE_LOWER},
                    [job](const auto& f, cublasFillMode_t triangle) {
                      return f.potrf(solver(), triangle, job.rows, f.a(), job.rows, f.findings.data(),
                                     job.batch);
                    });
}

std::vector<PeerCall> peer_solve(const PeerFactors& job) {
  return factorings(
      "cuBLAS getrf, getrs", job, {CUBLAS_OP_T, CUBLAS_OP_N}, [job](const auto& f, cublasOperation_t op) {
        const Index n = job.rows;
        int finding = 0;
        check(f.getrf(blas(), n, f.a(), n, f.pivots.data(), f.findings.data(), job.batch), "getrfBatched");
        return f.getrs(blas(), op, n, 1, f.a(), n, f.pivots.data(), f.b(), n, &finding, job.batch);
      });
}

std::vector<PeerCall> peer_qr(const PeerFactors& job) {
  return factorings("cuBLAS geqrf", job, {job.rows}, [job](const auto& f, Index pitch) {
    int finding = 0;
    return f.geqrf(blas(), job.rows, job.columns, f.a(), pitch, f.b(), &finding, job.batch);
  });
}

/// It takes as many rounds as we do for random matrices, and doesn't multiply their factors together.
std::vector<PeerCall> peer_cholesky_qr(const PeerFactors& job) {
  const Index n = job.columns;
  const int rounds = 4 * n * (n - 1) < job.rows ? 1 : 2;
  const auto later = allocate<char>(ExecutionSpace(), "bench::gram", job.batch * n * n * job.type.bytes());
  std::vector<PeerCall> calls;
  for (const cublasFillMode_t triangle : {CUBLAS_FILL_MODE_UPPER, CUBLAS_FILL_MODE_LOWER}) {
    std::vector<PeerCall> steps;
    for (int round = 0; round < rounds; ++round) {
      void* const gram = round == 0 ? job.b : later.data();
      const PeerMatrix columns{job.a, job.rows, job.rows * n};
      const PeerMatrix adjoint{job.a, job.rows, job.rows * n, job.type.is_complex ? 'c' : 't'};
      steps.push_back(peer_gemm({job.type, job.batch, n, n, job.rows, adjoint, columns, {gram, n, n * n}}));
      with_type(job.type, [&]<class T>(T) {
        const Factoring<T> q({job.type, job.batch, job.rows, n, job.a});
        const Factoring<T> r({job.type, job.batch, n, n, gram});
        steps.push_back(
            {"", [=, kept = later] {
               const auto one = std::bit_cast<typename Routines<T>::Value>(scalar_cast<T>(1.0));
               check(r.potrf(solver(), triangle, n, r.a(), n, r.findings.data(), job.batch), "potrfBatched");
               check(r.trsm(blas(), CUBLAS_SIDE_RIGHT, triangle,
                            triangle == CUBLAS_FILL_MODE_UPPER ? CUBLAS_OP_N : CUBLAS_OP_C,
                            CUBLAS_DIAG_NON_UNIT, job.rows, n, &one, r.a(), n, q.a(), job.rows, job.batch),
                     "trsmBatched");
             }});
      });
    }
    calls.push_back(in_turn("Cholesky QR by gemm, potrf, trsm", steps));
  }
  return calls;
}

std::vector<PeerCall> peer_transposed_transforms(const PeerTransform& job, void* work) {
  PeerTransform plain = job;
  plain.transposed = false;
  plain.out = work;
  const Index bins = job.item(false).back();
  const PeerProduct move{{job.is_double, true},  1, job.outer, bins, 0, {work, bins, 0}, {},
                         {job.out, job.outer, 0}};
  const PeerCall transpose =
      typed("cuBLAS geam", move, [move](auto routines, auto* one, auto* zero, auto* a, auto* /*b*/, auto* c) {
        return routines.geam(blas(), CUBLAS_OP_T, CUBLAS_OP_N, move.m, move.n, one, a, move.a.pitch, zero, c,
                             move.c.pitch, c, move.c.pitch);
      });
  return {peer_transform(job), in_turn("cuFFT, geam", {peer_transform(plain), transpose})};
}

}  // namespace crunch::bench
