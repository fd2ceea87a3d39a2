#include <cblas.h>
#include <fftw3.h>

#include <memory>

#include "crunch/team/threads.hpp"
#include "crunch/vendor/lapack/lapack.hpp"
#include "peers.hpp"

namespace crunch::bench {
namespace {

using lapack::for_type;

CBLAS_TRANSPOSE operation(char op) {
  return op == 'n' ? CblasNoTrans : (op == 't' ? CblasTrans : CblasConjTrans);
}

/// Calls `call(one, zero, a, b, c)` for each item, in the job's type. CBLAS takes complex scalars by address.
/// The items are spread over the threads. If they are too few for that, OpenBLAS spreads each.
template <class Call>
PeerCall looped(const char* name, const PeerProduct& job, const Call& call) {
  const int threads = host_threads();
  const Index parts = job.batch < threads ? 1 : std::min(job.batch, Index{8} * threads);
  return {name, [=] {
            openblas_set_num_threads(parts == 1 ? threads : 1);
            with_type(job.type, [&]<class T>(T zero) {
              const T one = scalar_cast<T>(1.0);
              const auto pass = [](const T& scalar) {
                if constexpr (is_complex<T>) {
                  return &scalar;
                } else {
                  return scalar;
                }
              };
              for_each_on_host(parts, threads, [&](Index part, int /*thread*/) {
                for (Index i = part * job.batch / parts; i < (part + 1) * job.batch / parts; ++i) {
                  const auto item = [i](const PeerMatrix& m) {
                    return static_cast<T*>(m.data) + i * m.distance;
                  };
                  call(pass(one), pass(zero), item(job.a), item(job.b), item(job.c));
                }
              });
            });
          }};
}

int narrow(Index value) { return static_cast<int>(value); }

template <class R, class Complexes, class Forward, class Inverse, class Plan>
PeerCall plan_fftw(const PeerTransform& job, Complexes complex, Forward forward, Inverse inverse,
                   void (*execute)(Plan*), void (*destroy)(Plan*)) {
  const Shape in_strides = dense_strides(job.item(true));
  const Shape out_strides = dense_strides(job.item(false));
  std::vector<fftw_iodim64> axes;
  for (std::size_t i = 0; i < job.lengths.size(); ++i) {
    axes.push_back({job.lengths[i], in_strides[i] * job.inner, out_strides[i] * job.inner});
  }
  const Index in_item = job.in_distance > 0 ? job.in_distance : element_count(job.item(true)) * job.inner;
  const fftw_iodim64 batch[] = {{job.outer, in_item, element_count(job.item(false)) * job.inner},
                                {job.inner, 1, 1}};
  const int rank = static_cast<int>(axes.size());
  auto* const in = static_cast<R(*)[2]>(job.in);
  auto* const out = static_cast<R(*)[2]>(job.out);
  Plan* made = nullptr;
  if (job.transform == Transform::rfft) {
    made = forward(rank, axes.data(), 2, batch, *in, out, FFTW_MEASURE);
  } else if (job.transform == Transform::irfft) {
    made = inverse(rank, axes.data(), 2, batch, in, *out, FFTW_MEASURE);
  } else {
    made =
        complex(rank, axes.data(), 2, batch, in, out, job.transform == Transform::fft ? -1 : 1, FFTW_MEASURE);
  }
  return {"FFTW", [execute, plan = std::shared_ptr<Plan>(made, destroy)] { execute(plan.get()); }};
}

}  // namespace

PeerCall peer_transform(const PeerTransform& job) {
  fftw_init_threads();
  fftwf_init_threads();
  fftw_plan_with_nthreads(host_threads());
  fftwf_plan_with_nthreads(host_threads());
  if (job.is_double) {
    return plan_fftw<double>(job, fftw_plan_guru64_dft, fftw_plan_guru64_dft_r2c, fftw_plan_guru64_dft_c2r,
                             fftw_execute, fftw_destroy_plan);
  }
  return plan_fftw<float>(job, fftwf_plan_guru64_dft, fftwf_plan_guru64_dft_r2c, fftwf_plan_guru64_dft_c2r,
                          fftwf_execute, fftwf_destroy_plan);
}

PeerCall peer_gemm(const PeerProduct& job) {
  return looped("OpenBLAS gemm", job, [job]<class T>(auto one, auto zero, T* a, T* b, T* c) {
    for_type<T>(cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm)(
        CblasColMajor, operation(job.a.op), operation(job.b.op), narrow(job.m), narrow(job.n), narrow(job.k),
        one, a, narrow(job.a.pitch), b, narrow(job.b.pitch), zero, c, narrow(job.c.pitch));
  });
}

PeerCall peer_gemv(const PeerProduct& job) {
  return looped("OpenBLAS gemv", job, [job]<class T>(auto one, auto zero, T* a, T* x, T* y) {
    const bool plain = job.a.op == 'n';
    for_type<T>(cblas_sgemv, cblas_dgemv, cblas_cgemv, cblas_zgemv)(
        CblasColMajor, operation(job.a.op), narrow(plain ? job.m : job.k), narrow(plain ? job.k : job.m), one,
        a, narrow(job.a.pitch), x, 1, zero, y, 1);
  });
}

PeerCall peer_syrk(const PeerProduct& job) {
  return looped("OpenBLAS syrk", job, [job]<class T>(auto one, auto zero, T* a, T* /*b*/, T* c) {
    for_type<T>(cblas_ssyrk, cblas_dsyrk, cblas_csyrk, cblas_zsyrk)(
        CblasColMajor, CblasLower, job.a.op == 'n' ? CblasNoTrans : CblasTrans, narrow(job.n), narrow(job.k),
        one, a, narrow(job.a.pitch), zero, c, narrow(job.c.pitch));
  });
}

std::optional<PeerCall> second_peer_transform(const PeerTransform& /*job*/) { return {}; }
std::vector<PeerCall> peer_cholesky_qr(const PeerFactors& /*job*/) { return {}; }
std::vector<PeerCall> peer_transposed_transforms(const PeerTransform& /*job*/, void* /*work*/) { return {}; }

}  // namespace crunch::bench
