#include <memory>

#include "cuda_libraries.hpp"
#include "eigen_peers.hpp"

namespace crunch::bench {
namespace {

#define CRUNCH_DECOMPOSERS(T, Value_, letter, hermitian, data_type, real_type)               \
  template <>                                                                                \
  struct Decomposers<T> {                                                                    \
    using Value = Value_;                                                                    \
    static constexpr cudaDataType type = data_type;                                          \
    static constexpr cudaDataType value_type = real_type;                                    \
    static constexpr auto syevj = cusolverDn##letter##hermitian##evjBatched;                 \
    static constexpr auto syevj_size = cusolverDn##letter##hermitian##evjBatched_bufferSize; \
    static constexpr auto gesvdj = cusolverDn##letter##gesvdjBatched;                        \
    static constexpr auto gesvdj_size = cusolverDn##letter##gesvdjBatched_bufferSize;        \
    static constexpr auto gesvda = cusolverDn##letter##gesvdaStridedBatched;                 \
    static constexpr auto gesvda_size = cusolverDn##letter##gesvdaStridedBatched_bufferSize; \
    static constexpr auto gels = cublas##letter##gelsBatched;                                \
  }

template <class T>
struct Decomposers;
CRUNCH_DECOMPOSERS(f32, float, S, sy, CUDA_R_32F, CUDA_R_32F);
CRUNCH_DECOMPOSERS(f64, double, D, sy, CUDA_R_64F, CUDA_R_64F);
CRUNCH_DECOMPOSERS(c64, cuComplex, C, he, CUDA_C_32F, CUDA_R_32F);
CRUNCH_DECOMPOSERS(c128, cuDoubleComplex, Z, he, CUDA_C_64F, CUDA_R_64F);

#undef CRUNCH_DECOMPOSERS

constexpr cusolverEigMode_t with_vectors = CUSOLVER_EIG_MODE_VECTOR;
constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
/// Of the batched Jacobi methods.
constexpr Index largest_jacobi_order = 32;

template <class Handle>
auto made_by(cusolverStatus_t (*create)(Handle**), cusolverStatus_t (*destroy)(Handle*)) {
  Handle* made = nullptr;
  check(create(&made), "making cuSOLVER's parameters");
  return std::shared_ptr<Handle>(made, destroy);
}

/// A job's arrays as cuSOLVER takes them.
template <class T>
struct Decomposing : Decomposers<T> {
  using Value = typename Decomposers<T>::Value;

  explicit Decomposing(const PeerMatrices& job)
      : batch(job.batch),
        m(job.rows),
        n(job.columns),
        a(static_cast<Value*>(job.a)),
        values(static_cast<Real<T>*>(job.out)),
        findings(allocate<int>(ExecutionSpace(), "bench::findings", batch)) {}

  [[nodiscard]] static Buffer<Value> room(Index elements) {
    return allocate<Value>(ExecutionSpace(), "bench::work", elements);
  }

  /// Calls `call(first, count)` for runs of up to `most` items.
  template <class Call>
  [[nodiscard]] PeerCall in_runs(const char* name, Index most, const Call& call) const {
    return {name, [=, batch = batch] {
              for (Index first = 0; first < batch; first += most)
                check(call(first, std::min(most, batch - first)), name);
            }};
  }

  /// cuSOLVER's other methods may fail for more items in one call.
  [[nodiscard]] Index safe_run() const { return even_part(batch, Index{32000}); }

  Index batch;
  Index m;
  Index n;
  Value* a;
  Real<T>* values;
  Buffer<int> findings;
};

template <class T>
PeerCall syev_batched(const Decomposing<T>& d) {
  const auto parameters = made_by(cusolverDnCreateParams, cusolverDnDestroyParams);
  std::size_t bytes = 0;
  std::size_t host_bytes = 0;
  check(cusolverDnXsyevBatched_bufferSize(solver(), parameters.get(), with_vectors, lower, d.n, d.type, d.a,
                                          d.n, d.value_type, d.values, d.type, &bytes, &host_bytes,
                                          d.safe_run()),
        "XsyevBatched_bufferSize");
  const auto work = d.room(ceil_div(bytes, sizeof(T)));
  const auto host_work = std::make_shared<std::vector<char>>(host_bytes);
  return d.in_runs("cuSOLVER syevBatched", d.safe_run(), [=](Index first, Index count) {
    return cusolverDnXsyevBatched(solver(), parameters.get(), with_vectors, lower, d.n, d.type,
                                  d.a + first * d.n * d.n, d.n, d.value_type, d.values + first * d.n, d.type,
                                  work.data(), bytes, host_work->data(), host_bytes, d.findings.data(),
                                  count);
  });
}

template <class T>
PeerCall syevj_batched(const Decomposing<T>& d) {
  const auto parameters = made_by(cusolverDnCreateSyevjInfo, cusolverDnDestroySyevjInfo);
  int elements = 0;
  check(d.syevj_size(solver(), with_vectors, lower, d.n, d.a, d.n, d.values, &elements, parameters.get(),
                     d.safe_run()),
        "syevjBatched_bufferSize");
  const auto work = d.room(elements);
  return d.in_runs("cuSOLVER syevjBatched", d.safe_run(), [=](Index first, Index count) {
    return d.syevj(solver(), with_vectors, lower, d.n, d.a + first * d.n * d.n, d.n, d.values + first * d.n,
                   work.data(), elements, d.findings.data(), parameters.get(), count);
  });
}

template <class T>
PeerCall gesvdj_batched(const Decomposing<T>& d) {
  const auto parameters = made_by(cusolverDnCreateGesvdjInfo, cusolverDnDestroyGesvdjInfo);
  const auto u = d.room(d.batch * d.m * d.m);
  const auto v = d.room(d.batch * d.n * d.n);
  int elements = 0;
  check(d.gesvdj_size(solver(), with_vectors, d.m, d.n, d.a, d.m, d.values, u.data(), d.m, v.data(), d.n,
                      &elements, parameters.get(), d.safe_run()),
        "gesvdjBatched_bufferSize");
  const auto work = d.room(elements);
  return d.in_runs("cuSOLVER gesvdjBatched", d.safe_run(), [=](Index first, Index count) {
    return d.gesvdj(solver(), with_vectors, d.m, d.n, d.a + first * d.m * d.n, d.m, d.values + first * d.n,
                    u.data() + first * d.m * d.m, d.m, v.data() + first * d.n * d.n, d.n, work.data(),
                    elements, d.findings.data(), parameters.get(), count);
  });
}

template <class T>
PeerCall gesvda_batched(const Decomposing<T>& d) {
  const Index size = d.m * d.n;
  const auto u = d.room(d.batch * size);
  const auto v = d.room(d.batch * d.n * d.n);
  int elements = 0;
  // Its work space must be counted by an int.
  Index run = d.safe_run();
  const auto ask = [&] {
    return d.gesvda_size(solver(), with_vectors, d.n, d.m, d.n, d.a, d.m, size, d.values, d.n, u.data(), d.m,
                         size, v.data(), d.n, d.n * d.n, &elements, run);
  };
  while (ask() != CUSOLVER_STATUS_SUCCESS && run > 1) run = ceil_div(run, 2);
  const auto work = d.room(elements);
  return d.in_runs("cuSOLVER gesvda", run, [=](Index first, Index count) {
    return d.gesvda(solver(), with_vectors, d.n, d.m, d.n, d.a + first * size, d.m, size,
                    d.values + first * d.n, d.n, u.data() + first * size, d.m, size,
                    v.data() + first * d.n * d.n, d.n, d.n * d.n, work.data(), elements, d.findings.data(),
                    nullptr, count);
  });
}

}  // namespace

std::vector<PeerCall> peer_eigh(const PeerMatrices& job) {
  return with_type(job.type, [&]<class T>(T) {
    const Decomposing<T> d(job);
    std::vector<PeerCall> calls{syev_batched(d)};
    if (job.rows <= largest_jacobi_order) calls.push_back(syevj_batched(d));
    return calls;
  });
}

std::vector<PeerCall> peer_svd(const PeerMatrices& job) {
  return with_type(job.type, [&]<class T>(T) {
    const Decomposing<T> d(job);
    return std::vector{job.rows <= largest_jacobi_order ? gesvdj_batched(d) : gesvda_batched(d)};
  });
}

std::vector<PeerCall> peer_lstsq(const PeerMatrices& job) {
  return with_type(job.type, [&]<class T>(T) {
    using Value = typename Decomposers<T>::Value;
    const Decomposing<T> d(job);
    const auto matrices = addresses_of<Value>(job.a, d.batch, d.m * d.n);
    const auto vectors = addresses_of<Value>(job.out, d.batch, d.m);
    return std::vector{d.in_runs("cuBLAS gelsBatched", d.batch, [=](Index /*first*/, Index count) {
      int finding = 0;
      return d.gels(blas(), CUBLAS_OP_N, d.m, d.n, 1, reinterpret_cast<Value**>(matrices.data()), d.m,
                    reinterpret_cast<Value**>(vectors.data()), d.m, &finding, d.findings.data(), count);
    })};
  });
}

}  // namespace crunch::bench
