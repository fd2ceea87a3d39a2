#include <doctest/doctest.h>

#include "blas/reference.hpp"
#include "crunch/vendor/nvidia_library.hpp"
#include "crunch/vendor/product.hpp"

namespace crunch::test {
namespace {

/// The rows and columns of each matrix from these on.
template <class T>
Strided<const T> lower_right(const Matrices<T>& matrices, Index row, Index column) {
  Strided<const T> part = matrices.view().as_const();
  part.data += row * part.strides[1] + column * part.strides[2];
  part.shape[1] -= row;
  part.shape[2] -= column;
  return part;
}

template <class T>
void check_tiles(Random& random, const MatmulOptions& whole) {
  const auto [rows, inner, columns, conjugate_a, conjugate_b] = whole;
  const Matrices<T> a({2, rows, inner}, Matrices<T>::Storage::draw(random), &random);
  const Matrices<T> b({2, inner, columns}, Matrices<T>::Storage::draw(random), &random);
  const auto computed = [&](Index row, Index column) {
    Matrices<T> out({2, whole.rows - row, whole.columns - column}, {}, nullptr);
    vendor::Product<T> tiled(whole, {.rows = 32, .columns = 64, .depth = 96});
    tiled.reserve(default_space(), element_count(out.view().shape), whole.inner);
    tiled(default_space(), lower_right(a, row, 0), lower_right(b, 0, column),
          {.first_row = row, .first_column = column}, out.view());
    out.download();
    return out.item(1);
  };
  const HostMatrix all = computed(0, 0);
  const HostMatrix left = conjugate_a ? conjugated(a.item(1)) : a.item(1);
  const HostMatrix right = conjugate_b ? conjugated(b.item(1)) : b.item(1);
  CHECK(distance(all, product("N", left, right)) <= tolerance<T> * left.norm() * right.norm());

  const Index row = random.between(1, rows - 1);
  const Index column = random.between(1, columns - 1);
  const HostMatrix part = computed(row, column);
  Index differing = 0;
  for (Index e = 0; e < part.rows * part.columns; ++e)
    differing += part.values[e] == all(row + e % part.rows, column + e / part.rows) ? 0 : 1;
  CHECK(differing == 0);
}

}  // namespace

TEST_CASE("a library that is missing says what to install") {
  CHECK_THROWS_WITH_AS(NvidiaLibrary("cuBLAS", "libcublas.so", 0),
                       doctest::Contains("pip install 'h5crunch[cuda]'"), SystemError);
}

TEST_CASE_TEMPLATE("a part of a library's product has the bits of the whole", T, f32, f64, c64, c128) {
  Random random(3);
  check_tiles<T>(random, {70, 200, 150, true, false});
  check_tiles<T>(random, {33, 97, 65, false, true});
  check_tiles<T>(random, {40, 50, 140});
  check_tiles<T>(random, {5, 8300, 3});
}

}  // namespace crunch::test
