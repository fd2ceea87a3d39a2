#include "crunch/eigen/eigh.hpp"
#include "crunch/eigen/lstsq.hpp"
#include "eigen_peers.hpp"
#include "measure.hpp"

namespace crunch::bench {
namespace {

/// Outweighs the rest of each column on the diagonal, so that two solutions of a square system can be
/// compared.
template <class T>
struct RaiseDiagonal {
  T* a;
  Index rows;
  Index n;

  KOKKOS_FUNCTION void operator()(Index k) const {
    a[k / n * rows * n + k % n * (n + 1)] = scalar_cast<T>(2.0 * static_cast<double>(n));
  }
};

template <class T>
struct RealDiagonal {
  T* a;
  Index n;

  KOKKOS_FUNCTION void operator()(Index k) const {
    T& element = a[k * n + k % n];
    element = scalar_cast<T>(scalar_cast<Real<T>>(element));
  }
};

template <class T>
struct TakeLeading {
  const T* vectors;
  T* leading;
  Index rows;
  Index n;

  KOKKOS_FUNCTION void operator()(Index k) const { leading[k] = vectors[k / n * rows + k % n]; }
};

template <class T>
class Decomposition {
 public:
  explicit Decomposition(const Case& job)
      : type_(job.type),
        a_(type_, as_batch(job.shape)),
        by_columns_(type_, a_.shape()),
        spoiled_(type_, a_.shape()),
        batch_(a_.shape()[0]),
        rows_(a_.shape()[1]),
        n_(a_.shape()[2]),
        outcomes_(allocate<Outcome>(space_, "bench::outcomes", batch_)) {
    a_.randomise();
  }

  [[nodiscard]] Result eigh() const {
    const Array ours(type_.real(), {batch_, n_});
    const Array theirs(type_.real(), ours.shape());
    const Array vectors(type_, a_.shape());
    Eigh<T> plan({.n = n_});
    Result result{plan.describe(), seconds_once([&] { plan.reserve(space_, batch_); })};
    result.seconds =
        seconds_of([&] { plan(space_, a_.as<const T>(), ours.as<Real<T>>(), vectors.as<T>(), outcomes()); });
    result.copy_seconds = copy_seconds(2 * a_.bytes() + ours.bytes());
    // The peers needn't ignore the imaginary part of a diagonal.
    Kokkos::parallel_for("bench::real_diagonal", Range(0, batch_ * n_), RealDiagonal<T>{a_.as<T>().data, n_});
    result.peer = peer(peer_eigh(job(theirs)), [] {});
    result.peer->error = ours.distance(theirs);
    return result;
  }

  [[nodiscard]] Result svd() const {
    const Array ours(type_.real(), {batch_, n_});
    const Array theirs(type_.real(), ours.shape());
    const Array u(type_, a_.shape());
    const Array vh(type_, {batch_, n_, n_});
    Svd<T> plan({rows_, n_});
    Result result{plan.describe(), seconds_once([&] { plan.reserve(space_, batch_); })};
    result.seconds = seconds_of(
        [&] { plan(space_, a_.as<const T>(), {ours.as<Real<T>>(), u.as<T>(), vh.as<T>()}, outcomes()); });
    result.copy_seconds = copy_seconds(2 * a_.bytes() + vh.bytes() + ours.bytes());
    result.peer = peer(peer_svd(job(theirs)), [] {});
    result.peer->error = ours.distance(theirs);
    return result;
  }

  [[nodiscard]] Result lstsq() const {
    Kokkos::parallel_for("bench::raise_diagonal", Range(0, batch_ * n_),
                         RaiseDiagonal<T>{a_.as<T>().data, rows_, n_});
    const Array b(type_, {batch_, rows_, 1});
    const Array solved(type_, b.shape());
    const Array ours(type_, {batch_, n_, 1});
    const Array theirs(type_, ours.shape());
    const Array ranks({.is_double = true}, {batch_});
    b.randomise();
    Lstsq<T> plan({.rows = rows_, .n = n_});
    Result result{plan.describe(), seconds_once([&] { plan.reserve(space_, batch_, batch_); })};
    result.seconds = seconds_of([&] {
      plan(space_, a_.as<const T>(), b.as<const T>(), {ours.as<T>(), ranks.as<double>(), outcomes()});
    });
    result.copy_seconds = copy_seconds(a_.bytes() + b.bytes() + ours.bytes());
    result.peer = peer(peer_lstsq(job(solved)), [&] { solved.assign(b); });
    Kokkos::parallel_for("bench::take_leading", Range(0, batch_ * n_),
                         TakeLeading<T>{solved.as<T>().data, theirs.as<T>().data, rows_, n_});
    result.peer->error = ours.distance(theirs);
    return result;
  }

 private:
  [[nodiscard]] Strided<Outcome> outcomes() const { return dense(outcomes_.data(), {batch_}); }
  [[nodiscard]] PeerMatrices job(const Array& out) const {
    return {type_, batch_, rows_, n_, spoiled_.data(), out.data()};
  }

  /// The peer is given the matrices by columns. The results of its last call stay.
  [[nodiscard]] PeerResult peer(const std::vector<PeerCall>& calls,
                                const std::function<void()>& restore) const {
    by_columns_.assign(a_, true);
    return fastest(calls, [&] { spoiled_.assign(by_columns_), restore(); });
  }

  ExecutionSpace space_;
  Type type_;
  Array a_;
  Array by_columns_;
  Array spoiled_;
  Index batch_;
  Index rows_;
  Index n_;
  Buffer<Outcome> outcomes_;
};

}  // namespace

Result run_decomposition(const Case& job) {
  return with_type(job.type, [&]<class T>(T) {
    const Decomposition<T> decomposition(job);
    if (job.operation == "eigh") return decomposition.eigh();
    return job.operation == "svd" ? decomposition.svd() : decomposition.lstsq();
  });
}

}  // namespace crunch::bench
