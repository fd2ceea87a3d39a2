#pragma once

#include <vector>

#include "crunch/core/strided.hpp"
#include "crunch/eigen/detail/plan.hpp"
#include "crunch/team/buffer.hpp"

namespace crunch::eigen {

/// Brings arrays to where a plan works on them. Only for LAPACK beside a GPU does that take copies.
class HostCopies {
 public:
  HostCopies(const ExecutionSpace& space, const EigenPlan& plan)
      : space_(space), is_needed_(on_gpu && plan.method == EigenPlan::Method::lapack) {}

  /// A copy holds everything from the first element to the last, so the gaps between them keep their values.
  template <class T>
  [[nodiscard]] Strided<T> of(Strided<T> array) {
    if (!is_needed_ || array.data == nullptr || element_count(array.shape) == 0) return array;
    Index first = 0;
    Index last = 0;
    for (std::size_t axis = 0; axis < array.shape.size(); ++axis)
      (array.strides[axis] < 0 ? first : last) += (array.shape[axis] - 1) * array.strides[axis];
    Copy& copy = copies_.emplace_back(Copy{std::vector<std::byte>((last - first + 1) * sizeof(T))});
    download_bytes(space_, copy.bytes.data(), array.data + first, std::ssize(copy.bytes));
    if constexpr (!std::is_const_v<T>) copy.original = array.data + first;
    array.data = reinterpret_cast<T*>(copy.bytes.data()) - first;
    return array;
  }

  /// Of the arrays that aren't constant.
  void write_back() const {
    for (const Copy& copy : copies_) {
      if (copy.original != nullptr)
        upload_bytes(space_, copy.original, copy.bytes.data(), std::ssize(copy.bytes));
    }
  }

 private:
  struct Copy {
    std::vector<std::byte> bytes;
    void* original = nullptr;
  };

  const ExecutionSpace& space_;
  bool is_needed_;
  std::vector<Copy> copies_;
};

}  // namespace crunch::eigen
