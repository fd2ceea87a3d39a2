#include "crunch/square/determinant.hpp"
#include "crunch/square/expm.hpp"
#include "crunch/square/triangular.hpp"
#include "measure.hpp"

namespace crunch::bench {
namespace {

/// `result` is the shape of one item's.
template <class Launcher, class T>
Result time_dense(Type type, const Array& a, const Shape& result) {
  const ExecutionSpace space;
  const Index items = a.shape()[0];
  const Array out(type, {items, element_count(result)});
  Launcher launcher({a.shape()[1]});
  Result timed{launcher.describe(), seconds_once([&] { launcher.reserve(space, items); })};
  timed.seconds = seconds_of([&] { launcher(space, items, a.as<const T>().data, out.as<T>().data); });
  timed.copy_seconds = copy_seconds(a.bytes() + out.bytes());
  return timed;
}

/// With one vector for each matrix, of which only the triangle counts as read.
template <class T>
Result time_substitution(Type type, const Array& a) {
  const ExecutionSpace space;
  const Array b(type, {a.shape()[0], a.shape()[1]});
  const Array x(type, b.shape());
  b.randomise();
  const Buffer<Outcome> outcomes = allocate<Outcome>(space, "bench::outcomes", a.shape()[0]);
  const TriangularSolve<T> solve({.n = a.shape()[1]});
  Result timed{solve.describe()};
  timed.seconds = seconds_of([&] {
    solve(space, a.as<const T>(), b.as<const T>(), x.as<T>(), dense(outcomes.data(), {a.shape()[0]}));
  });
  timed.copy_seconds = copy_seconds(a.bytes() / 2 + 2 * b.bytes());
  return timed;
}

}  // namespace

Result run_square(const Case& job) {
  const Array a(job.type, as_batch(job.shape));
  const Index n = a.shape()[1];
  a.randomise();
  return with_type(job.type, [&]<class T>(T) {
    if (job.operation == "det") return time_dense<Determinant<T>, T>(job.type, a, {});
    return job.operation == "expm" ? time_dense<Expm<T>, T>(job.type, a, {n, n})
                                   : time_substitution<T>(job.type, a);
  });
}

}  // namespace crunch::bench
