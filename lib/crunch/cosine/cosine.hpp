#pragma once

#include <memory>
#include <string>

#include "crunch/cosine/options.hpp"
#include "crunch/team/machine.hpp"
#include "crunch/team/space.hpp"

namespace crunch {
namespace detail {
template <class R>
class CosineMethod;
}

/// The lines of a row-major array of the shape (`outer`, length, `inner`).
struct LineCounts {
  Index outer = 1;
  Index inner = 1;
};

/// Cosine and sine transforms of the types 2 and 3, of real lines of any length. A line's bits don't depend
/// on its neighbours or its stride.
template <class R>
class CosineTransform {
 public:
  /// Plans, and touches no device memory.
  explicit CosineTransform(const CosineOptions& options, const Machine& machine = this_machine());
  ~CosineTransform();

  /// The memory that it holds after `reserve(space, most)`.
  [[nodiscard]] Index bytes(LineCounts most) const;
  void reserve(const ExecutionSpace& space, LineCounts most);

  /// `out` may be `in` itself.
  void operator()(const ExecutionSpace& space, const R* in, R* out, LineCounts lines) const;

  [[nodiscard]] std::string describe() const;

 private:
  CosineOptions options_;
  std::unique_ptr<detail::CosineMethod<R>> method_;
};

}  // namespace crunch
