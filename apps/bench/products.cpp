#include <map>

#include "crunch/blas/gemv.hpp"
#include "crunch/blas/gram.hpp"
#include "crunch/blas/matmul.hpp"
#include "crunch/team/threads.hpp"
#include "measure.hpp"

namespace crunch::bench {
namespace {

/// A team to each matrix is no contest for a few large ones, nor is a Serial Kokkos for several threads.
bool suits_kokkoskernels(Type type, const Shape& shape) {
  if (is_serial && host_threads() > 1) return false;
  return !type.is_complex && (!on_gpu || shape[0] >= 256);
}

/// To a column-major library, the stored matrix is its own transpose. So the vectors go on the left, as rows.
std::vector<PeerCall> gemv_peers(const Case& job, const Array& a, const Array& x, const Array& y) {
  const Index batch = a.shape()[0];
  const Index inputs = x.shape().back();
  const Index outputs = y.shape().back();
  const auto matrix = [&](char op) { return PeerMatrix{a.data(), a.shape()[2], inputs * outputs, op}; };
  const PeerMatrix vectors{x.data(), inputs, job.vectors * inputs};
  const PeerMatrix results{y.data(), outputs, job.vectors * outputs};
  const PeerProduct on_the_right{
      job.type, batch, outputs, job.vectors, inputs, matrix(job.op == 'n' ? 't' : 'n'), vectors, results};
  if (job.vectors > 1 && job.op == 'c') return {};
  if (job.vectors > 1) return {peer_gemm(on_the_right)};
  const PeerProduct on_the_left{
      job.type, batch, 1, outputs, inputs, {x.data(), 1, inputs}, matrix(job.op), {y.data(), 1, outputs}};
  // Only the first can conjugate without transposing. The second is timed without that, to its advantage.
  return {peer_gemm(on_the_left), peer_gemv(on_the_right)};
}

template <class T>
Result gemv(const Case& job) {
  static const std::map<std::string, GemvPolicy> policies{{"automatic", GemvPolicy::automatic},
                                                          {"generic", GemvPolicy::generic},
                                                          {"tile16", GemvPolicy::tile16},
                                                          {"tile32", GemvPolicy::tile32}};
  const ExecutionSpace space;
  const Array a(job.type, as_batch(job.shape));
  Strided<const T> matrices = job.op == 'n' ? a.as<const T>() : a.as<const T>().transposed();
  const Index batch = matrices.shape[0];
  const Index rows = matrices.shape[1];
  const Index columns = matrices.shape[2];
  matrices.shape.insert(matrices.shape.begin() + 1, job.vectors);
  matrices.strides.insert(matrices.strides.begin() + 1, 0);
  const Array x(job.type, {batch, job.vectors, columns});
  const Array ours(job.type, {batch, job.vectors, rows});
  const Array theirs(job.type, ours.shape());
  a.randomise();
  x.randomise();

  Gemv<T> plan({.rows = rows,
                .columns = columns,
                .by_rows = job.op == 'n',
                .conjugate = job.op == 'c',
                .policy = policies.at(job.policy),
                .shared_by = job.vectors});
  Result result{plan.describe(), seconds_once([&] { plan.reserve(space, batch * job.vectors); })};
  result.seconds = seconds_of([&] { plan(space, matrices, x.as<const T>(), {}, ours.as<T>()); });
  result.copy_seconds = copy_seconds(a.bytes() + x.bytes() + ours.bytes());
  if (const auto calls = gemv_peers(job, a, x, theirs); !calls.empty())
    result.peer = best_peer(calls, ours, theirs);
  if (job.vectors == 1 && suits_kokkoskernels(job.type, a.shape())) {
    result.kokkoskernels_seconds = seconds_of(
        kokkoskernels_gemv(job.type, a.shape(), job.op != 'n', a.data(), x.data(), theirs.data()).run);
  }
  return result;
}

std::vector<PeerCall> gram_peers(const Case& job, const Array& a, const Array& c, Index depth) {
  const Index side = c.shape().back();
  const char flipped = job.conjugate && job.type.is_complex ? 'c' : 't';
  const auto matrix = [&](char op) { return PeerMatrix{a.data(), a.shape()[2], side * depth, op}; };
  const PeerProduct product{job.type,
                            a.shape()[0],
                            side,
                            side,
                            depth,
                            matrix(job.of_rows ? flipped : 'n'),
                            matrix(job.of_rows ? 'n' : flipped),
                            {c.data(), side, side * side}};
  // cuBLAS has no batched SYRK. It is timed where a loop can pay, though it writes only one triangle.
  if (on_gpu && product.batch > 16) return {peer_gemm(product)};
  return {peer_gemm(product), peer_syrk(product)};
}

template <class T>
Result gram(const Case& job) {
  const ExecutionSpace space;
  const Array a(job.type, as_batch(job.shape));
  const Strided<const T> matrices = job.of_rows ? a.as<const T>().transposed() : a.as<const T>();
  const Index rows = matrices.shape[1];
  const Index columns = matrices.shape[2];
  const Array ours(job.type, {a.shape()[0], columns, columns});
  const Array theirs(job.type, ours.shape());
  a.randomise();

  const Conjugate conjugated = job.of_rows ? Conjugate::second : Conjugate::first;
  Gram<T> plan({.rows = rows, .columns = columns, .conjugate = job.conjugate ? conjugated : Conjugate::none});
  Result result{plan.describe(), seconds_once([&] { plan.reserve(space, a.shape()[0], rows); })};
  result.seconds = seconds_of([&] { plan(space, matrices, 0, {}, ours.as<T>()); });
  result.copy_seconds = copy_seconds(a.bytes() + ours.bytes());
  result.peer = best_peer(gram_peers(job, a, theirs, rows), ours, theirs);
  if (!job.of_rows && suits_kokkoskernels(job.type, a.shape())) {
    result.kokkoskernels_seconds =
        seconds_of(kokkoskernels_gram(job.type, a.shape(), a.data(), theirs.data()).run);
  }
  return result;
}

template <class T>
Result matmul(const Case& job) {
  const Array a(job.type, as_batch(job.shape));
  const Index batch = a.shape()[0];
  const Index rows = a.shape()[1];
  const Index n = a.shape()[2];
  const Index columns = job.columns > 0 ? job.columns : n;
  const Array b(job.type, {batch, n, columns});
  const Array ours(job.type, {batch, rows, columns});
  const Array theirs(job.type, ours.shape());
  a.randomise();
  b.randomise();

  const Matmul<T> plan({.rows = rows, .inner = n, .columns = columns});
  Result result{plan.describe()};
  result.seconds =
      seconds_of([&] { plan(ExecutionSpace(), a.as<const T>(), b.as<const T>(), ours.as<T>()); });
  result.copy_seconds = copy_seconds(a.bytes() + b.bytes() + ours.bytes());
  const PeerProduct product{job.type,
                            batch,
                            columns,
                            rows,
                            n,
                            {b.data(), columns, n * columns},
                            {a.data(), n, rows * n},
                            {theirs.data(), columns, rows * columns}};
  result.peer = best_peer({peer_gemm(product)}, ours, theirs);
  return result;
}

}  // namespace

Result run_matmul(const Case& job) {
  return with_type(job.type, [&]<class T>(T) { return matmul<T>(job); });
}

Result run_gemv(const Case& job) {
  return with_type(job.type, [&]<class T>(T) { return gemv<T>(job); });
}

Result run_gram(const Case& job) {
  return with_type(job.type, [&]<class T>(T) { return gram<T>(job); });
}

}  // namespace crunch::bench
