#include <doctest/doctest.h>

#include <random>

#include "../fuzz/chunk_properties.hpp"
#include "files/codecs/bit_planes.hpp"

using namespace crunch;

namespace {

h5::Bytes drawn_bytes(std::mt19937& random, std::size_t count, unsigned values) {
  h5::Bytes bytes(count);
  for (std::byte& byte : bytes) byte = static_cast<std::byte>(random() % values);
  return bytes;
}

}  // namespace

TEST_CASE("a bit plane holds one bit of every element") {
  std::mt19937 random(1);
  for (const Index width : {1, 2, 3, 4, 8, 16, 20}) {
    for (const Index count : {8, 56, 64, 264, 4096, 4104, 9000}) {
      const h5::Bytes elements = drawn_bytes(random, count * width, 256);
      h5::Bytes expected(elements.size());
      for (Index i = 0; i < count; ++i) {
        for (Index bit = 0; bit < 8 * width; ++bit)
          expected[(bit * count + i) / 8] |= (elements[i * width + bit / 8] >> bit % 8 & std::byte{1})
                                             << i % 8;
      }
      h5::BitPlanes transposer(width);
      h5::Bytes result(elements.size());
      transposer.from_elements(elements, result.data());
      REQUIRE((result == expected));
      transposer.to_elements(expected, result.data());
      REQUIRE((result == elements));
    }
  }
}

TEST_CASE("any bytes are decoded or refused, and what we encode comes back") {
  std::mt19937 random(2);
  for (int trial = 0; trial < 10000; ++trial) {
    h5::Bytes input = drawn_bytes(random, test::ChunkTrial::choices, 256);
    const h5::Bytes data = drawn_bytes(random, 24 * (random() % 40), 1 << random() % 9);
    input.insert(input.end(), data.begin(), data.end());
    REQUIRE_MESSAGE(test::chunks_behave(input), trial);
  }
}
