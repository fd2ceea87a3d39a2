#include "base/sys/parallel_write.hpp"

#include <doctest/doctest.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <random>

#include "crunch/core/error.hpp"

using namespace crunch;

TEST_CASE("threads write exactly their bytes of a file in memory, or say that there is no room") {
  const int memory = memfd_create("result", MFD_ALLOW_SEALING);
  const sys::File file("/proc/self/fd/" + std::to_string(memory), O_RDWR);
  close(memory);
  sys::ThreadPool pool(4);
  std::vector<std::byte> expected(12 << 20, std::byte{7});
  file.write(0, expected.data(), 3 << 20);
  std::fill(expected.begin() + (3 << 20), expected.end(), std::byte{});
  file.resize(std::ssize(expected));

  const Index offset = (1 << 20) + 13;
  const Index bytes = (9 << 20) + 1001;
  std::minstd_rand random(1);
  std::generate_n(expected.begin() + offset, bytes, [&] { return static_cast<std::byte>(random()); });
  sys::write_in_parallel(file, offset, expected.data() + offset, bytes, pool);
  std::vector<std::byte> found(file.status().bytes);
  file.read(0, found.data(), std::ssize(found));
  CHECK((found == expected));

  // A file that may not grow refuses pages as a full disk does.
  REQUIRE(fcntl(file.descriptor(), F_ADD_SEALS, F_SEAL_GROW) == 0);
  CHECK_THROWS_AS(sys::write_in_parallel(file, 8 << 20, expected.data(), bytes, pool), SystemError);
}
