#pragma once

#include <memory>

#include "base/sys/read_budget.hpp"
#include "files/hdf5/hyperslabs.hpp"
#include "files/hdf5/stored_type.hpp"
#include "files/reading/dataset.hpp"

namespace crunch::sys {
class ThreadPool;
}

namespace crunch::h5 {

using sys::ReadBudget;

/// Reads parts of one dataset, for any number of threads at once.
class Reader {
 public:
  virtual ~Reader() = default;

  /// The request is not empty.
  virtual void read(const Request& request, sys::ThreadPool& pool) = 0;
};

class Workspace;

/// The fastest reader for `dataset`. All reads will lie within `wanted`. Its arguments must outlive it, and
/// the caller holds the library's lock.
[[nodiscard]] std::unique_ptr<Reader> make_reader(const Dataset& dataset, const Hyperslab& wanted,
                                                  Workspace& workspace);

/// Lets `stored` be read past its `shape`, where every element is `padding`.
[[nodiscard]] std::unique_ptr<Reader> with_padding(std::unique_ptr<Reader> stored, const Shape& shape,
                                                   Bytes padding);

/// Shows the arrays that are the elements of `arrays` as further axes.
[[nodiscard]] std::unique_ptr<Reader> with_inner_axes(std::unique_ptr<Reader> arrays, const StoredType& type);

}  // namespace crunch::h5
