// LAPACK takes the place of the iteration in the middle of a team routine. The scaling, the test for numbers
// that aren't finite, and the phases of the vectors stay ours, and so are the same at every size.

#include "crunch/eigen/detail/tasks.hpp"
#include "crunch/team/threads.hpp"
#include "crunch/vendor/lapack/lapack.hpp"

namespace crunch::eigen {
namespace {

template <class T>
struct LapackEigh {
  lapack::HermitianDriver<T> driver;

  explicit LapackEigh(const EigenPlan& plan) : driver(plan.n, plan.has_vectors) {}

  CRUNCH_INLINE bool operator()(const Solo& /*crew*/, const EigenPlan& /*plan*/,
                                [[maybe_unused]] Columns<T>& a, [[maybe_unused]] const Diagonals<Real<T>>& t,
                                T* /*spare*/) const {
#if CRUNCH_ON_DEVICE
    return false;
#else
    return driver(a.data, a.pitch, t.d, a[t.n]);
#endif
  }
};

template <class T>
struct LapackSvd {
  lapack::SvdDriver<T> driver;

  explicit LapackSvd(const EigenPlan& plan) : driver(plan.rows, plan.n, plan.has_vectors) {}

  CRUNCH_INLINE bool operator()(const Solo& /*crew*/, [[maybe_unused]] const EigenPlan& plan,
                                [[maybe_unused]] Columns<T>& a, [[maybe_unused]] const Columns<T>& v,
                                [[maybe_unused]] const Diagonals<Real<T>>& b, T* /*spare*/) const {
#if CRUNCH_ON_DEVICE
    return false;
#else
    if (!plan.has_vectors) return driver(a.data, a.pitch, b.d, nullptr, nullptr, 1, v.data);
    T* const matrix = std::exchange(a.data, v[b.n]);
    const bool has_converged = driver(matrix, a.pitch, b.d, a.data, v.data, v.pitch, a[b.n]);
    for (int j = 0; j < b.n; ++j) {
      for (int i = 0; i <= j; ++i) std::tie(v[j][i], v[i][j]) = std::pair(conj(v[i][j]), conj(v[j][i]));
    }
    return has_converged;
#endif
  }
};

template <class T>
LapackEigh<T> method_for(const EighTask<T>& /*task*/, const EigenPlan& plan) {
  return LapackEigh<T>(plan);
}

template <class T>
LapackSvd<T> method_for(const SvdTask<T>& /*task*/, const EigenPlan& plan) {
  return LapackSvd<T>(plan);
}

}  // namespace

template <class Task>
void run_with_lapack(const Assignment<Task>& assignment, int threads) {
  using T = typename Task::Element;
  const EigenPlan& plan = assignment.plan;
  const auto method = method_for(assignment.task, plan);
  lapack::use_one_thread();
  for_each_on_host(assignment.batch.count, threads, [&](Index item, int thread) {
    T* const own = assignment.memory + thread * plan.host_elements;
    assignment.task(Solo(), plan, EigenWork<T>{own + plan.vector_elements, own},
                    OneItem{assignment.batch(static_cast<int>(item))}, method);
  });
}

template void run_with_lapack(const Assignment<EighTask<f32>>&, int);
template void run_with_lapack(const Assignment<EighTask<f64>>&, int);
template void run_with_lapack(const Assignment<EighTask<c64>>&, int);
template void run_with_lapack(const Assignment<EighTask<c128>>&, int);
template void run_with_lapack(const Assignment<SvdTask<f32>>&, int);
template void run_with_lapack(const Assignment<SvdTask<f64>>&, int);
template void run_with_lapack(const Assignment<SvdTask<c64>>&, int);
template void run_with_lapack(const Assignment<SvdTask<c128>>&, int);

}  // namespace crunch::eigen
