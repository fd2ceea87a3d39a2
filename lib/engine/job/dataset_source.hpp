#pragma once

#include "engine/stream/source.hpp"
#include "files/arrays/array.hpp"

namespace crunch::job {

/// The array at an address, as the stream reads it.
class DatasetSource final : public stream::Source {
 public:
  explicit DatasetSource(h5::Address address, const h5::ReadOptions& options = {})
      : array_(std::make_unique<h5::Array>(std::move(address), options)) {}
  explicit DatasetSource(std::unique_ptr<h5::Readable> array) : array_(std::move(array)) {}

  [[nodiscard]] const h5::Readable& array() const { return *array_; }

  [[nodiscard]] const Shape& shape() const override { return array_->shape(); }
  [[nodiscard]] Element element() const override { return array_->element(); }
  [[nodiscard]] Unpacking unpacking() const override { return array_->unpacking(); }
  [[nodiscard]] Shape grain() const override { return array_->grain(); }
  [[nodiscard]] Index decode_bytes() const override { return array_->decode_bytes(); }

  void expect(const Region& region, const sys::ReadBudget& budget, const Shape& overlap) override {
    array_->expect(region, budget, overlap);
  }

  void read(const Region& region, std::byte* out, sys::ThreadPool& pool) const override {
    array_->read(region, out, pool);
  }

 private:
  std::shared_ptr<h5::Readable> array_;
};

}  // namespace crunch::job
