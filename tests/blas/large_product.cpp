#include "crunch/blas/large_product.hpp"

#include <doctest/doctest.h>

#include "reference.hpp"
#include "team/kokkos.hpp"

namespace crunch::test {
namespace {

/// Up to `most` rows and columns of each matrix, from this `corner` on.
template <class T>
Strided<const T> part_of(const Matrices<T>& matrices, const Shape& corner, const Shape& most) {
  Strided<const T> part = matrices.view().as_const();
  for (const int axis : {1, 2}) {
    part.data += corner[axis - 1] * part.strides[axis];
    part.shape[axis] = std::min(most[axis - 1], part.shape[axis] - corner[axis - 1]);
  }
  return part;
}

template <class T>
void check_large_product(Random& random, const MatmulOptions& whole) {
  constexpr Index items = 2;
  const auto [rows, inner, columns, conjugate_a, conjugate_b] = whole;
  INFO(rows, " x ", inner, " x ", columns);
  const LargeProductOptions options{whole, random.coin(), random.coin(), sizeof(Real<T>) == 8};
  const Matrices<T> a({items, rows, inner}, {.by_rows = options.a_by_rows}, &random);
  const Matrices<T> b({items, inner, columns}, {.by_rows = options.b_by_rows, .shared = random.coin()},
                      &random);
  for (const Machine& machine : machines()) {
    const auto computed = [&](const Shape& corner, Index terms) {
      Matrices<T> out({items, rows - corner[0], columns - corner[1]}, {}, nullptr);
      LargeProduct<T> product(options, machine);
      product.reserve(ExecutionSpace(), element_count(out.view().shape), terms);
      for (Index first = 0; first < inner; first += terms) {
        product(ExecutionSpace(), part_of(a, {corner[0], first}, {rows, terms}),
                part_of(b, {first, corner[1]}, {terms, columns}), {first}, out.view());
      }
      out.download();
      return out.item(1);
    };
    const HostMatrix all = computed({0, 0}, inner);
    const HostMatrix left = conjugate_a ? conjugated(a.item(1)) : a.item(1);
    const HostMatrix right = conjugate_b ? conjugated(b.item(1)) : b.item(1);
    CHECK(distance(all, product("N", left, right)) <= tolerance<T> * left.norm() * right.norm());

    const Shape corner{random.between(0, rows - 1), random.between(0, columns - 1)};
    const HostMatrix part = computed(corner, options.block_terms(machine.is_cpu));
    Index differing = 0;
    for (Index i = 0; i < part.rows; ++i) {
      for (Index j = 0; j < part.columns; ++j)
        differing += part(i, j) == all(corner[0] + i, corner[1] + j) ? 0 : 1;
    }
    CHECK(differing == 0);
  }
}

}  // namespace

TEST_CASE_TEMPLATE("a part of a large product has the bits of the whole", T, f32, f64, c64, c128) {
  Random random(4);
  check_large_product<T>(random, {70, 300, 101, true, false});
  check_large_product<T>(random, {300, 3, 21, false, true});
  check_large_product<T>(random, {7, 8300, 5, true, true});
  for (int layouts = 0; layouts < 3; ++layouts) {
    check_large_product<T>(random, {75, 4200, 1, true, false});
    check_large_product<T>(random, {1, 2100, 75, false, true});
    check_large_product<T>(random, {600, 5, 1});
    check_large_product<T>(random, {1, 5000, 1});
  }
}

}  // namespace crunch::test
