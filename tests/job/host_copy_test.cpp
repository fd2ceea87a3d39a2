#include "engine/job/host_copy.hpp"

#include <doctest/doctest.h>
#include <fcntl.h>

#include <filesystem>
#include <numeric>

namespace crunch::job {
namespace {

/// A 6 by 10 array of int32, whose elements count up.
class Counting final : public stream::Source {
 public:
  [[nodiscard]] const Shape& shape() const override { return shape_; }
  [[nodiscard]] Element element() const override { return {Number::signed_integer, 4}; }

  void read(const Region& region, std::byte* out, sys::ThreadPool& /*pool*/) const override {
    ++reads;
    auto* next = reinterpret_cast<std::int32_t*>(out);
    for (Index row = region.start[0]; row < region.start[0] + region.count[0]; ++row, next += region.count[1])
      std::iota(next, next + region.count[1], static_cast<std::int32_t>(10 * row + region.start[1]));
  }

  mutable int reads = 0;

 private:
  Shape shape_{6, 10};
};

std::vector<std::int32_t> read_part(const stream::Source& source, const Region& part) {
  sys::ThreadPool pool(1);
  std::vector<std::int32_t> elements(part.size());
  source.read(part, reinterpret_cast<std::byte*>(elements.data()), pool);
  return elements;
}

}  // namespace

TEST_CASE("a copy on the host serves other parts than those that filled it") {
  Counting origin;
  HostCopy copy(origin, {{2, 3}, {4, 5}});
  CHECK(read_part(copy, {{2, 3}, {4, 2}}) == std::vector{23, 24, 33, 34, 43, 44, 53, 54});
  CHECK(read_part(copy, {{2, 4}, {4, 4}}).back() == 57);
  copy.set_full();
  CHECK(read_part(copy, {{3, 3}, {2, 5}}) == std::vector{33, 34, 35, 36, 37, 43, 44, 45, 46, 47});
  CHECK(origin.reads == 2);
}

TEST_CASE("a copy on the host saves only what was stored since it last did") {
  Counting origin;
  HostCopy copy(origin, whole(origin.shape()));
  const sys::File file(std::filesystem::temp_directory_path().string(), O_TMPFILE | O_RDWR, 0600);
  for (const Region& rows : {Region{{4, 0}, {2, 10}}, Region{{0, 0}, {4, 10}}}) {
    copy.store(rows, reinterpret_cast<const std::byte*>(read_part(origin, rows).data()));
    CHECK(copy.save(file, 8) == 4 * rows.size());
    CHECK(copy.unsaved_bytes() == 0);
  }
  std::vector<std::int32_t> saved(60);
  file.read(8, saved.data(), 240);
  CHECK(saved == read_part(origin, whole(origin.shape())));
}

}  // namespace crunch::job
