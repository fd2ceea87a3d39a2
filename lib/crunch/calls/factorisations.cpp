#include "crunch/calls/factorisations.hpp"

#include "crunch/calls/detail/broadcast.hpp"
#include "crunch/eigen/eigh.hpp"
#include "crunch/eigen/lstsq.hpp"
#include "crunch/eigen/svd.hpp"
#include "crunch/solve/cholesky.hpp"
#include "crunch/solve/qr.hpp"
#include "crunch/solve/solve.hpp"

namespace crunch::detail {
namespace {

/// Calls `run(outcomes)`, and waits for them.
template <class Run>
std::vector<Outcome> outcomes_of(const ExecutionSpace& space, const CallBatch& batch, const Run& run) {
  const auto outcomes = allocate<Outcome>(space, "crunch::outcomes", batch.items());
  run(dense(outcomes.data(), batch.shape()));
  return download(space, outcomes.data(), batch.items());
}

/// The operands of `solve` and `lstsq` as matrices of one batch.
template <class T>
struct Equations {
  Equations(const Strided<const T>& matrices, const Strided<const T>& sides, const Strided<T>& unknowns)
      : x(as_matrices(unknowns, sides.shape.size() == 1)),
        batch(x.shape, 2),
        a(batch.broadcast(matrices, 2)),
        b(batch.broadcast(as_matrices(sides, sides.shape.size() == 1), 2)) {}

  template <class Element>
  static Strided<Element> as_matrices(Strided<Element> array, bool holds_vectors) {
    if (holds_vectors) {
      array.shape.push_back(1);
      array.strides.push_back(1);
    }
    return array;
  }

  Strided<T> x;
  CallBatch batch;
  Strided<const T> a;
  Strided<const T> b;
};

}  // namespace

template <class T>
std::vector<Outcome> FactorCalls<T>::cholesky(const ExecutionSpace& space, In a, Out l,
                                              const CholeskyArguments& arguments) {
  const CallBatch batch(l.shape, 2);
  Cholesky<T> plan({length_of(a), arguments.ridge});
  plan.reserve(space, batch.items());
  return outcomes_of(space, batch,
                     [&](const auto& outcomes) { plan(space, batch.broadcast(a, 2), l, outcomes); });
}

template <class T>
std::vector<Outcome> FactorCalls<T>::solve(const ExecutionSpace& space, In a, In b, Out x,
                                           const SolveArguments& arguments) {
  const Equations<T> all(a, b, x);
  Solve<T> plan({length_of(a), length_of(all.b), arguments.positive ? Assume::positive : Assume::general,
                 arguments.ridge});
  plan.reserve(space, all.batch.items(), all.batch.distinct(all.a.strides));
  return outcomes_of(space, all.batch,
                     [&](const auto& outcomes) { plan(space, all.a, all.b, all.x, outcomes); });
}

template <class T>
std::vector<Outcome> FactorCalls<T>::qr(const ExecutionSpace& space, In a, Out q, Out r) {
  if (rows_of(a) < length_of(a))
    refuse_call("crunch::qr", "a has the shape " + to_string(a.shape) + ", but must be tall");
  const CallBatch batch(q.shape, 2);
  Qr<T> plan({rows_of(a), length_of(a)});
  plan.reserve(space, batch.items());
  return outcomes_of(space, batch,
                     [&](const auto& outcomes) { plan(space, batch.broadcast(a, 2), q, r, outcomes); });
}

template <class T>
std::vector<Outcome> FactorCalls<T>::eigh(const ExecutionSpace& space, In a, Values w,
                                          const std::optional<Strided<T>>& v) {
  const CallBatch batch(w.shape, 1);
  OperandCheck("crunch::eigh", w.shape, 1)("w", w, {length_of(a)});
  Eigh<T> plan({length_of(a), v.has_value()});
  plan.reserve(space, batch.items());
  return outcomes_of(space, batch, [&](const auto& outcomes) {
    plan(space, batch.broadcast(a, 2), w, v.value_or(Strided<T>{}), outcomes);
  });
}

template <class T>
std::vector<Outcome> FactorCalls<T>::svd(const ExecutionSpace& space, In a, Values s,
                                         const std::optional<Strided<T>>& u, Out vh) {
  const CallBatch batch(s.shape, 1);
  OperandCheck("crunch::svd", s.shape, 1)("s", s, {std::min(rows_of(a), length_of(a))});
  Svd<T> plan({rows_of(a), length_of(a), u.has_value()});
  plan.reserve(space, batch.items());
  return outcomes_of(space, batch, [&](const auto& outcomes) {
    plan(space, batch.broadcast(a, 2), {s, u.value_or(Strided<T>{}), vh}, outcomes);
  });
}

template <class T>
std::vector<Outcome> FactorCalls<T>::lstsq(const ExecutionSpace& space, In a, In b, Out x,
                                           const LstsqArguments& arguments) {
  const Equations<T> all(a, b, x);
  const Index matrices = all.batch.distinct(all.a.strides);
  Lstsq<T> plan({rows_of(a), length_of(a), length_of(all.b), arguments.rcond, matrices < all.batch.items()});
  plan.reserve(space, all.batch.items(), matrices);
  const auto ranks = allocate<double>(space, "crunch::ranks", all.batch.items());
  return outcomes_of(space, all.batch, [&](const auto& outcomes) {
    plan(space, all.a, all.b, {all.x, dense(ranks.data(), all.batch.shape()), outcomes});
  });
}

template struct FactorCalls<f32>;
template struct FactorCalls<f64>;
template struct FactorCalls<c64>;
template struct FactorCalls<c128>;

}  // namespace crunch::detail
