#include "crunch/solve/cholesky.hpp"
#include "crunch/solve/detail/arithmetic.hpp"
#include "crunch/solve/solve.hpp"
#include "crunch/tall/reduced_qr.hpp"
#include "crunch/vendor/dense.hpp"
#include "measure.hpp"

namespace crunch::bench {
namespace {

/// Sets the upper triangles to zero.
template <class T>
struct KeepLower {
  T* a;
  Index n;

  KOKKOS_FUNCTION void operator()(Index e) const {
    if (e % n > e / n % n) a[e] = T{};
  }
};

/// Gives each row of random matrices one element that outweighs the others, so that results can be compared.
/// For Cholesky that is on the diagonal. For LU its place differs from item to item, so
/// that rows are exchanged.
template <class T>
struct Condition {
  T* a;
  Index n;
  bool positive;

  KOKKOS_FUNCTION void operator()(Index e) const {
    const Index i = e / n % n;
    const Index j = e % n;
    if (j == (positive ? i : (i + e / (n * n)) % n)) a[e] = scalar_cast<T>(2.0 * static_cast<double>(n));
  }
};

/// Takes R from what geqrf left, and makes its diagonal positive.
template <class T>
struct ExtractR {
  const T* factored;
  T* r;
  Index rows;
  Index n;

  KOKKOS_FUNCTION void operator()(Index e) const {
    const Index i = e / n % n;
    const Index j = e % n;
    const T* const row = factored + e / (n * n) * rows * n + i;
    const T phase = row[i * rows] * (1 / std::sqrt(real_part(row[i * rows] * conj(row[i * rows]))));
    r[e] = j < i ? T{} : conj(phase) * row[j * rows];
  }
};

template <class T>
class Factorisation {
 public:
  explicit Factorisation(const Case& job)
      : type_(job.type),
        a_(type_, as_batch(job.shape)),
        factored_(type_, a_.shape()),
        batch_(a_.shape()[0]),
        rows_(a_.shape()[1]),
        n_(a_.shape()[2]),
        outcomes_(allocate<Outcome>(space_, "bench::outcomes", batch_)) {
    a_.randomise();
  }

  [[nodiscard]] Result cholesky() const {
    condition(true);
    const Array l(type_, a_.shape());
    Cholesky<T> plan({.n = n_});
    Result result{plan.describe(), seconds_once([&] { plan.reserve(space_, batch_); })};
    result.seconds = seconds_of([&] { plan(space_, a_.as<const T>(), l.as<T>(), outcomes()); });
    result.copy_seconds = copy_seconds(2 * a_.bytes());
    result.peer = peer(
        peer_cholesky(job()), [&] { factored_.assign(a_); },
        [&] {
          // The peer uses the other triangle as work space.
          Kokkos::parallel_for("bench::keep_lower", Range(0, batch_ * n_ * n_),
                               KeepLower<T>{factored_.as<T>().data, n_});
          return l.distance(factored_);
        });
    return result;
  }

  [[nodiscard]] Result solve() const {
    condition(false);
    const Array b(type_, {batch_, n_, 1});
    const Array ours(type_, b.shape());
    const Array theirs(type_, b.shape());
    b.randomise();
    Solve<T> plan({.n = n_});
    Result result{plan.describe(), seconds_once([&] { plan.reserve(space_, batch_, batch_); })};
    result.seconds =
        seconds_of([&] { plan(space_, a_.as<const T>(), b.as<const T>(), ours.as<T>(), outcomes()); });
    result.copy_seconds = copy_seconds(a_.bytes() + 2 * b.bytes());
    result.peer = peer(
        peer_solve(job(theirs.data())), [&] { factored_.assign(a_), theirs.assign(b); },
        [&] { return ours.distance(theirs); });
    return result;
  }

  [[nodiscard]] Result qr() const {
    const Array q(type_, a_.shape());
    const Array ours(type_, {batch_, n_, n_});
    const Array theirs(type_, ours.shape());
    ReducedQr<T> plan({rows_, n_});
    Result result{plan.describe(), seconds_once([&] { plan.reserve(space_, batch_); })};
    result.seconds = seconds_of([&] { plan(space_, a_.as<const T>(), q.as<T>(), ours.as<T>(), outcomes()); });
    make_diagonal_positive(space_, q.as<T>(), ours.as<T>());
    result.copy_seconds = copy_seconds(2 * a_.bytes() + ours.bytes());
    // The peer is given the matrices by columns.
    q.assign(a_, true);
    const auto restore = [&] { factored_.assign(q); };
    const auto error_in = [&](const Array& factors, Index pitch) {
      Kokkos::parallel_for("bench::extract_r", Range(0, batch_ * n_ * n_),
                           ExtractR<T>{factors.as<T>().data, theirs.as<T>().data, pitch, n_});
      return ours.distance(theirs);
    };
    const Array triangles(type_, ours.shape());
    result.peer = peer(rows_ > most_batched_rows ? qr_one_by_one() : peer_qr(job()), restore,
                       [&] { return error_in(factored_, rows_); });
    result.second_peer =
        peer(peer_cholesky_qr(job(triangles.data())), restore, [&] { return error_in(triangles, n_); });
    return result;
  }

 private:
  [[nodiscard]] Strided<Outcome> outcomes() const { return dense(outcomes_.data(), {batch_}); }
  [[nodiscard]] PeerFactors job(void* b = nullptr) const {
    return {type_, batch_, rows_, n_, factored_.data(), b};
  }

  /// A batched peer gives each matrix one team or thread, however tall it is.
  static constexpr Index most_batched_rows = 4096;

  [[nodiscard]] std::vector<PeerCall> qr_one_by_one() const {
    const Index work_bytes = vendor::Dense<T>::work_bytes(vendor::Routine::qr, rows_, n_);
    const auto memory =
        allocate<std::byte>(space_, "bench::qr", work_bytes + (rows_ + 1) * n_ * Index{sizeof(T)} + 1024);
    const auto run = [=, this] {
      vendor::Carver carver(memory.data());
      const auto q = vendor::Matrix<T>::in(carver, rows_, n_);
      T* const taus = carver.take<T>(n_);
      const auto work = vendor::Work::in(carver, work_bytes);
      for (Index item = 0; item < batch_; ++item) {
        const vendor::Matrix<T> a{factored_.as<T>().data + item * rows_ * n_, q.rows, q.columns};
        vendor::Dense<T>::qr(space_, a, taus, work);
        vendor::Dense<T>::form_q(space_, a, taus, q, work);
      }
    };
    return {{std::string(vendor::solver_name) + " geqrf, orgqr", run}};
  }

  void condition(bool positive) const {
    Kokkos::parallel_for("bench::condition", Range(0, batch_ * n_ * n_),
                         Condition<T>{a_.as<T>().data, n_, positive});
  }

  static std::optional<PeerResult> peer(const std::vector<PeerCall>& calls,
                                        const std::function<void()>& restore,
                                        const std::function<double()>& error) {
    if (calls.empty()) return {};
    PeerResult best = fastest(calls, restore);
    restore();
    calls.front().run();
    best.error = error();
    return best;
  }

  ExecutionSpace space_;
  Type type_;
  Array a_;
  Array factored_;
  Index batch_;
  Index rows_;
  Index n_;
  Buffer<Outcome> outcomes_;
};

}  // namespace

Result run_factorisation(const Case& job) {
  return with_type(job.type, [&]<class T>(T) {
    const Factorisation<T> factorisation(job);
    if (job.operation == "cholesky") return factorisation.cholesky();
    return job.operation == "solve" ? factorisation.solve() : factorisation.qr();
  });
}

}  // namespace crunch::bench
