#pragma once

#include <algorithm>
#include "crunch/core/strided.hpp"
#include "team/samples.hpp"

namespace crunch::test {

/// Column by column, in double.
struct HostMatrix {
  Index rows;
  Index columns;
  std::vector<c128> values;

  [[nodiscard]] c128 operator()(Index i, Index j) const { return values[i + j * rows]; }
  [[nodiscard]] double norm() const;
};

/// `op(a) b`, by KokkosKernels. `op` is "N", "T" or "C".
HostMatrix product(const char* op, const HostMatrix& a, const HostMatrix& b);
HostMatrix conjugated(HostMatrix a);
HostMatrix adjoint(const HostMatrix& a);

/// The Frobenius norm of `a - b`.
double distance(HostMatrix a, const HostMatrix& b);

/// A batch of matrices on the host and on the device, stored by rows or by columns, with NaN in the gaps.
template <class T>
class Matrices {
 public:
  struct Storage {
    bool by_rows = true;
    Index step = 1;
    Index gap = 0;
    bool shared = false;

    static Storage draw(Random& random) {
      return {random.coin(), random.between(0, 5) == 0 ? 2 : 1,
              random.between(0, 3) == 0 ? random.between(1, 4) : 0};
    }
  };

  /// Without `random`, all of it is NaN.
  Matrices(const Shape& shape, const Storage& storage, Random* random) : shape_(shape) {
    const Index pitch = shape[storage.by_rows ? 2 : 1] * storage.step + storage.gap;
    const Index size = shape[storage.by_rows ? 1 : 2] * pitch + storage.gap;
    strides_ = {storage.shared ? 0 : size, storage.by_rows ? pitch : storage.step,
                storage.by_rows ? storage.step : pitch};
    host_ = poison<T>((storage.shared ? 1 : shape[0]) * size);
    if (random != nullptr) {
      const auto values = random->values<T>(element_count(shape));
      for (Index i = 0; i < std::ssize(values); ++i) {
        host_[offset(i / shape[2] / shape[1], i / shape[2] % shape[1], i % shape[2])] = values[i];
      }
    }
    device_ = on_device(host_);
  }

  [[nodiscard]] Strided<T> view() const { return {device_.data(), shape_, strides_}; }
  [[nodiscard]] Strided<T> items(Index first, Index count) const {
    return {device_.data() + first * strides_[0], {count, shape_[1], shape_[2]}, strides_};
  }

  void set(Index index, const HostMatrix& matrix) {
    for (Index e = 0; e < std::ssize(matrix.values); ++e) {
      host_[offset(index, e % matrix.rows, e / matrix.rows)] = scalar_cast<T>(matrix.values[e]);
    }
    device_ = on_device(host_);
  }

  void download() { host_ = on_host(device_); }

  [[nodiscard]] HostMatrix item(Index index) const {
    HostMatrix matrix{shape_[1], shape_[2], {}};
    for (Index j = 0; j < shape_[2]; ++j) {
      for (Index i = 0; i < shape_[1]; ++i)
        matrix.values.push_back(scalar_cast<c128>(host_[offset(index, i, j)]));
    }
    return matrix;
  }

  /// Whether every element is a number, and every gap still NaN.
  [[nodiscard]] bool written_exactly() const {
    const auto is_number = [](const T& value) { return !std::isnan(scalar_cast<double>(value)); };
    return std::count_if(host_.begin(), host_.end(), is_number) == element_count(shape_);
  }

 private:
  [[nodiscard]] Index offset(Index item, Index i, Index j) const {
    return item * strides_[0] + i * strides_[1] + j * strides_[2];
  }

  Shape shape_;
  Shape strides_;
  std::vector<T> host_;
  Buffer<T> device_;
};

/// Of a product, relative to the norms of its operands.
template <class T>
inline constexpr double tolerance = sizeof(Real<T>) == 4 ? 1e-6 : 2e-15;

template <class T>
c128 draw_scalar(Random& random) {
  return scalar_cast<c128>(random.values<T>(1)[0]);
}

}  // namespace crunch::test
