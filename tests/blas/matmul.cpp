#include "crunch/blas/matmul.hpp"

#include <doctest/doctest.h>

#include "crunch/team/detail/instructions/tensor_cores.hpp"
#include "reference.hpp"
#include "team/cards.hpp"
#include "team/kokkos.hpp"

namespace crunch::test {
namespace {

template <class T>
void check_matmul(Random& random, Index items, Index rows, Index inner, Index columns,
                  const std::vector<Machine>& all = machines()) {
  using Storage = typename Matrices<T>::Storage;
  INFO(items, " of ", rows, " x ", inner, " x ", columns);
  const MatmulOptions options{rows, inner, columns, random.coin(), random.coin()};
  const Matrices<T> a({items, rows, inner}, Storage::draw(random), &random);
  Storage b_storage = Storage::draw(random);
  b_storage.shared = random.between(0, 3) == 0;
  const Matrices<T> b({items, inner, columns}, b_storage, &random);
  for (const Machine& machine : all) {
    Matrices<T> out({items, rows, columns}, Storage::draw(random), nullptr);
    Matmul<T>(options, machine)(ExecutionSpace(), a.view().as_const(), b.view().as_const(), out.view());
    out.download();
    CHECK(out.written_exactly());
    for (Index item = 0; item < items; ++item) {
      const HostMatrix left = options.conjugate_a ? conjugated(a.item(item)) : a.item(item);
      const HostMatrix right = options.conjugate_b ? conjugated(b.item(item)) : b.item(item);
      CHECK(distance(out.item(item), product("N", left, right)) <= tolerance<T> * left.norm() * right.norm());
    }
  }
}

}  // namespace

TEST_CASE_TEMPLATE("matmul is right with several crews, tiles, chunks and blocks", T, f32, f64, c64, c128) {
  Random random(1);
  check_matmul<T>(random, 50, 3, 3, 3);
  check_matmul<T>(random, 2, 70, 41, 37);
  check_matmul<T>(random, 1, 197, 3, 263);
  check_matmul<T>(random, 3, 5, 2100, 2);
  check_matmul<T>(random, 1, 8, 2049, 35);
  check_matmul<T>(random, 3, 4, 0, 5);
}

TEST_CASE_TEMPLATE("larger products are summed in blocks, in packets or not", T, f32, f64, c64, c128) {
  Random random(3);
  const std::vector<Machine> without_tensor_cores{t4};
  for (const Shape& sizes : {Shape{24, 24, 24}, {21, 5, 70}, {64, 128, 56}, {131, 77, 133}}) {
    CHECK(launches_kernel("crunch::matmul::blocks", [&] {
      check_matmul<T>(random, 2, sizes[0], sizes[1], sizes[2], without_tensor_cores);
    }));
  }
}

TEST_CASE_TEMPLATE("tensor cores take products with ragged tiles, blocks and chunks", T, f32, f64, c64,
                   c128) {
  Random random(4);
  for (const Shape& sizes : {Shape{33, 17, 33}, {64, 64, 56}, {48, 36, 100}, {131, 42, 77}, {70, 23, 200}}) {
    CHECK(launches_kernel("crunch::matmul::tensor_cores", [&] {
            check_matmul<T>(random, 2, sizes[0], sizes[1], sizes[2]);
          }) == has_fast_tensor_cores(machines().back()));
  }
}

TEST_CASE_TEMPLATE("matmul is right on random shapes" * doctest::test_suite("sweep"), T, f32, f64, c64,
                   c128) {
  Random random(2);
  for (int draw = 0; draw < 60; ++draw) {
    const Shape sizes{random.log_between(1, 20), random.log_between(1, 80), random.log_between(1, 80),
                      random.log_between(1, 80)};
    check_matmul<T>(random, sizes[0], sizes[1], sizes[2], sizes[3]);
  }
}

}  // namespace crunch::test
