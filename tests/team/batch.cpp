#include <doctest/doctest.h>

#include "crunch/team/detail/elementwise.hpp"
#include "team/samples.hpp"

namespace crunch::test {
namespace {

std::vector<Index> offsets_by_hand(const Shape& shape, const Shape& strides) {
  std::vector<Index> offsets{0};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    std::vector<Index> longer;
    for (const Index offset : offsets) {
      for (Index i = 0; i < shape[axis]; ++i) longer.push_back(offset + i * strides[axis]);
    }
    offsets = longer;
  }
  return offsets;
}

struct Record {
  Index* offsets;

  CRUNCH_INLINE void operator()(const Offsets<2>& at) const { offsets[at[0]] = at[1]; }
};

}  // namespace

TEST_CASE("a Divisor agrees with division up to the largest int") {
  Random random(1);
  for (int trial = 0; trial < 100000; ++trial) {
    const auto divisor = static_cast<int>(random.log_between(1, 1 << 30));
    const int number =
        trial % 2 == 0 ? INT32_MAX - trial / 2 : static_cast<int>(random.log_between(1, 1 << 30)) - 1;
    const Division division = Divisor(divisor).divide(number);
    REQUIRE((division.quotient == number / divisor && division.remainder == number % divisor));
  }
}

TEST_CASE("batches cover any strided array in order, whatever its rank and their size") {
  Random random(2);
  for (int trial = 0; trial < 500; ++trial) {
    Shape shape(random.between(0, 7));
    for (Index& extent : shape) extent = random.between(trial % 50 == 0 ? 0 : 1, 4);
    Shape strides = dense_strides(shape);
    for (Index& stride : strides) stride = random.coin() ? stride : random.between(-9, 9);
    const Index most = random.log_between(1, 5000);
    std::vector<Index> offsets;
    for (const Batch<1>& batch : BatchAxes<1>(shape, {strides}).batches(most)) {
      CHECK(batch.count <= most);
      for (int item = 0; item < batch.count; ++item) offsets.push_back(batch(item)[0]);
    }
    REQUIRE(offsets == offsets_by_hand(shape, strides));
  }
}

TEST_CASE("a batch of more than 2^31 items is cut, and its offsets don't wrap") {
  const auto batches = BatchAxes<1>({3, Index{1} << 31}, {Shape{Index{5} << 31, 5}}).batches();
  REQUIRE(batches.size() == 6);
  CHECK(batches.back()(batches.back().count - 1)[0] == 5 * ((Index{3} << 31) - 1));
}

TEST_CASE("an elementwise launch visits every item") {
  const Shape shape{3, 70, 5, 41};
  const Shape strides{7, 0, -2, 1000};
  const auto offsets = on_device(std::vector<Index>(element_count(shape), -1));
  launch_elementwise("test::record", ExecutionSpace(),
                     BatchAxes<2>(shape, {dense_strides(shape), strides}).follow(strides),
                     Record{offsets.data()});
  CHECK(on_host(offsets) == offsets_by_hand(shape, strides));
}

}  // namespace crunch::test
