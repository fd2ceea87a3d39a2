#include "crunch/solve/qr.hpp"

#include "solve/samples.hpp"

namespace crunch::test {
namespace {

/// Mixes columns whose lengths span `condition`, so that scaling them doesn't help.
HostMatrix conditioned(HostMatrix a, double condition) {
  const Index n = a.columns;
  for (Index e = 0; e < std::ssize(a.values); ++e) {
    const Index column = e / a.rows;
    a.values[e] = a.values[e] * std::pow(condition, -static_cast<double>(column) /
                                                        static_cast<double>(std::max<Index>(n - 1, 1)));
  }
  HostMatrix reflection = identity(n);
  for (c128& value : reflection.values) value.re -= 2 / static_cast<double>(n);
  return product("N", a, reflection);
}

/// Item 0 is well conditioned, item 1 has a zero column, and item 2 is at the limit.
template <class T>
void check_qr(Random& random, Index rows, Index n, const std::vector<Machine>& all = machines()) {
  INFO("qr of ", rows, " x ", n);
  Matrices<T> a({3, rows, n}, Storage<T>::draw(random), &random);
  HostMatrix deficient = a.item(1);
  std::fill_n(deficient.values.begin(), rows, c128{});
  a.set(1, deficient);
  a.set(2, conditioned(a.item(2), sizeof(Real<T>) == 4 ? 1e4 : 1e12));
  for (const Machine& machine : all) {
    Matrices<T> q({3, rows, n}, Storage<T>::draw(random), nullptr);
    Matrices<T> r({3, n, n}, Storage<T>::draw(random), nullptr);
    const Outcomes outcomes(3);
    Qr<T> qr({rows, n}, machine);
    qr.reserve(default_space(), 3);
    qr(default_space(), a.view().as_const(), q.view(), r.view(), outcomes.view());
    q.download();
    r.download();
    CHECK((outcomes[1] == Outcome::failed && all_nan(q.item(1)) && all_nan(r.item(1))));
    for (const Index item : {0, 2}) {
      CHECK(outcomes[item] != Outcome::failed);
      CHECK(is_lower(adjoint(r.item(item))));
      CHECK(distance(product("C", q.item(item), q.item(item)), identity(n)) <=
            40 * rounding_unit<T> * identity(n).norm());
      CHECK(distance(product("N", q.item(item), r.item(item)), a.item(item)) <=
            40 * rounding_unit<T> * a.item(item).norm());
    }
  }
}

}  // namespace

TEST_CASE_TEMPLATE("qr is orthonormal at the limit of its condition", T, f32, c128) {
  Random random(3);
  check_qr<T>(random, 1100, 3);
  check_qr<T>(random, 300, 18);
}

TEST_CASE("qr is right on both sides of the edge of scratch") {
  Random random(5);
  for (const Machine& machine : gpus()) {
    // One kernel has both paths, and follows the plan.
    const Index edge = edge_of_scratch([&](Index n) { return Qr<c128>({n + 10, n}, machine).describe(); });
    for (const Index n : {edge, edge + 1}) check_qr<c128>(random, n + 10, n, {machine});
  }
}

TEST_CASE_TEMPLATE("qr is right on random shapes" * doctest::test_suite("sweep"), T, f32, f64, c64, c128) {
  Random random(4);
  for (int draw = 0; draw < 16; ++draw) {
    const Index n = draw == 0 ? 260 : random.log_between(1, 100);
    check_qr<T>(random, n + random.log_between(4, draw == 0 ? 10 : 1500), n);
  }
}

}  // namespace crunch::test
