#include "crunch/eigen/lstsq.hpp"
#include "crunch/team/threads.hpp"
#include "crunch/vendor/lapack/lapack.hpp"
#include "eigen_peers.hpp"

namespace crunch::bench {

template <class T, class... RealWork>
using Gelsy = void(const int* rows, const int* n, const int* columns, T* a, const int* pitch, T* b,
                   const int* b_pitch, int* pivots, const Real<T>* rcond, int* rank, T* work,
                   const int* elements, RealWork..., int* info);

template <class T>
using Potrf = void(const char* triangle, const int* n, T* a, const int* pitch, int* info, std::size_t);
template <class T>
using Getrf = void(const int* rows, const int* n, T* a, const int* pitch, int* pivots, int* info);
template <class T>
using Getrs = void(const char* op, const int* n, const int* columns, const T* a, const int* pitch,
                   const int* pivots, T* b, const int* b_pitch, int* info, std::size_t);
template <class T>
using Geqrf = void(const int* rows, const int* n, T* a, const int* pitch, T* scales, T* work,
                   const int* elements, int* info);
template <class T>
using Orgqr = void(const int* rows, const int* n, const int* reflectors, T* a, const int* pitch,
                   const T* scales, T* work, const int* elements, int* info);

extern "C" {
Potrf<f32> spotrf_;
Potrf<f64> dpotrf_;
Potrf<c64> cpotrf_;
Potrf<c128> zpotrf_;
Getrf<f32> sgetrf_;
Getrf<f64> dgetrf_;
Getrf<c64> cgetrf_;
Getrf<c128> zgetrf_;
Getrs<f32> sgetrs_;
Getrs<f64> dgetrs_;
Getrs<c64> cgetrs_;
Getrs<c128> zgetrs_;
Geqrf<f32> sgeqrf_;
Geqrf<f64> dgeqrf_;
Geqrf<c64> cgeqrf_;
Geqrf<c128> zgeqrf_;
Orgqr<f32> sorgqr_;
Orgqr<f64> dorgqr_;
Orgqr<c64> cungqr_;
Orgqr<c128> zungqr_;
Gelsy<f32> sgelsy_;
Gelsy<f64> dgelsy_;
Gelsy<c64, f32*> cgelsy_;
Gelsy<c128, f64*> zgelsy_;
}

namespace {

using lapack::for_type;

/// Calls `call(a, item, work)` for each item. The items are spread over the threads.
template <class T, class Job, class Call>
std::vector<PeerCall> lapack_loop(const char* name, const Job& job, Index work_elements, const Call& call) {
  const int threads = host_threads();
  const Index parts = std::min(job.batch, Index{8} * threads);
  const Buffer<T> work = allocate<T>(ExecutionSpace(), "bench::lapack", threads * work_elements);
  return {{name, [=] {
             lapack::use_one_thread();
             for_each_on_host(parts, threads, [&](Index part, int thread) {
               for (Index i = part * job.batch / parts; i < (part + 1) * job.batch / parts; ++i)
                 call(static_cast<T*>(job.a) + i * job.rows * job.columns, i,
                      work.data() + thread * work_elements);
             });
           }}};
}

}  // namespace

std::vector<PeerCall> peer_cholesky(const PeerFactors& job) {
  return with_type(job.type, [&]<class T>(T) {
    const int n = static_cast<int>(job.rows);
    const auto loop = [&](const char* triangle) {
      return lapack_loop<T>("LAPACK potrf", job, 1, [=](T* a, Index /*item*/, T* /*work*/) {
        int info = 0;
        for_type<T>(spotrf_, dpotrf_, cpotrf_, zpotrf_)(triangle, &n, a, &n, &info, 1);
      })[0];
    };
    return std::vector{loop("U"), loop("L")};
  });
}

std::vector<PeerCall> peer_solve(const PeerFactors& job) {
  return with_type(job.type, [&]<class T>(T) {
    const int n = static_cast<int>(job.rows);
    const auto loop = [&](const char* op) {
      return lapack_loop<T>("LAPACK getrf, getrs", job, n, [=](T* a, Index item, T* work) {
        constexpr int columns = 1;
        int* const pivots = reinterpret_cast<int*>(work);
        int info = 0;
        for_type<T>(sgetrf_, dgetrf_, cgetrf_, zgetrf_)(&n, &n, a, &n, pivots, &info);
        for_type<T>(sgetrs_, dgetrs_, cgetrs_, zgetrs_)(op, &n, &columns, a, &n, pivots,
                                                        static_cast<T*>(job.b) + item * n, &n, &info, 1);
      })[0];
    };
    return std::vector{loop("T"), loop("N")};
  });
}

std::vector<PeerCall> peer_qr(const PeerFactors& job) {
  return with_type(job.type, [&]<class T>(T) {
    const int rows = static_cast<int>(job.rows);
    const int n = static_cast<int>(job.columns);
    const int elements = 64 * n;
    return lapack_loop<T>("LAPACK geqrf, orgqr", job, n + elements + job.rows * n,
                          [=](T* a, Index /*item*/, T* work) {
                            int info = 0;
                            for_type<T>(sgeqrf_, dgeqrf_, cgeqrf_, zgeqrf_)(&rows, &n, a, &rows, work,
                                                                            work + n, &elements, &info);
                            T* const q = work + n + elements;
                            std::copy_n(a, job.rows * n, q);
                            for_type<T>(sorgqr_, dorgqr_, cungqr_, zungqr_)(&rows, &n, &n, q, &rows, work,
                                                                            work + n, &elements, &info);
                          });
  });
}

std::vector<PeerCall> peer_eigh(const PeerMatrices& job) {
  return with_type(job.type, [&]<class T>(T) {
    const int n = static_cast<int>(job.rows);
    const lapack::HermitianDriver<T> driver(n, true);
    return lapack_loop<T>("LAPACK syevd", job, driver.work_elements() + n, [=](T* a, Index item, T* work) {
      driver(a, n, static_cast<Real<T>*>(job.out) + item * n, work);
    });
  });
}

std::vector<PeerCall> peer_svd(const PeerMatrices& job) {
  return with_type(job.type, [&]<class T>(T) {
    const int rows = static_cast<int>(job.rows);
    const int n = static_cast<int>(job.columns);
    const lapack::SvdDriver<T> driver(rows, n, true);
    const Index factors = (job.rows + n) * n;
    return lapack_loop<T>("LAPACK gesdd", job, factors + driver.work_elements() + n,
                          [=](T* a, Index item, T* work) {
                            driver(a, rows, static_cast<Real<T>*>(job.out) + item * n, work,
                                   work + job.rows * n, n, work + factors);
                          });
  });
}

// Of LAPACK's drivers that find the rank, gelsy is the fastest.
std::vector<PeerCall> peer_lstsq(const PeerMatrices& job) {
  return with_type(job.type, [&]<class T>(T) {
    const int rows = static_cast<int>(job.rows);
    const int n = static_cast<int>(job.columns);
    const int elements = 70 * (n + 1);
    const auto rcond = static_cast<Real<T>>(usual_rcond(rows, n, job.type.is_double));
    return lapack_loop<T>("LAPACK gelsy", job, elements + 2 * n, [=](T* a, Index item, T* work) {
      const int one = 1;
      int rank = 0;
      int info = 0;
      auto* const pivots = reinterpret_cast<int*>(work + elements);
      std::fill_n(pivots, n, 0);
      const auto call = [&](auto routine, auto... real_work) {
        routine(&rows, &n, &one, a, &rows, static_cast<T*>(job.out) + item * rows, &rows, pivots, &rcond,
                &rank, work, &elements, real_work..., &info);
      };
      if constexpr (std::is_same_v<T, f32>) call(sgelsy_);
      if constexpr (std::is_same_v<T, f64>) call(dgelsy_);
      if constexpr (std::is_same_v<T, c64>) call(cgelsy_, &work[elements + n].re);
      if constexpr (std::is_same_v<T, c128>) call(zgelsy_, &work[elements + n].re);
    });
  });
}

}  // namespace crunch::bench
