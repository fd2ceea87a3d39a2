#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "crunch/check/sample.hpp"
#include "crunch/core/strided.hpp"
#include "crunch/solve/outcome.hpp"
#include "crunch/stream/layout.hpp"

namespace crunch {
struct Queue;
}

namespace crunch::stream {

using crunch::Queue;

/// An operand's part of a slab: dense, in its working type, in the device's memory.
struct Array {
  void* data = nullptr;
  Shape shape;

  template <class T>
  [[nodiscard]] Strided<T> as() const {
    return dense(static_cast<T*>(data), shape);
  }
};

struct Slab {
  Region region;
  std::vector<Array> inputs{};
  std::vector<Array> results{};
  /// In the device's memory, with the slab's batch shape. Only for a layout that has outcomes.
  Strided<Outcome> outcomes{};
};

/// An operation's plan on the device. It is made from the whole job's shape, never from a slab's: that
/// is what gives an item the same bits however the job is cut.
class Kernel {
 public:
  virtual ~Kernel() = default;

  /// The device memory that it holds after `reserve(queue, largest)`.
  [[nodiscard]] virtual Index bytes(const Region& /*largest*/) const { return 0; }
  virtual void reserve(const Queue& /*queue*/, const Region& /*largest*/) {}

  /// The slabs that cut a reduced axis come one after another. The first begins the sums, and the one
  /// that reaches the end writes the results.
  virtual void run(const Queue& queue, const Slab& slab) const = 0;

  /// The device bytes that carry the sums of `items` from one slab to the next. With them, a stopped job
  /// goes on in the middle of an item.
  [[nodiscard]] virtual std::span<std::byte> carry(Index /*items*/) const { return {}; }

  [[nodiscard]] virtual std::string describe() const = 0;
};

/// All that is particular to one subcommand. Slices, stored types, memory, shards, resuming and timing
/// are the stream's.
class Operation {
 public:
  virtual ~Operation() = default;

  /// Its inputs are in the order in which they were opened.
  [[nodiscard]] virtual const Layout& layout() const = 0;

  /// Every option that changes a value. Runs that differ in it are different jobs.
  [[nodiscard]] virtual std::string settings() const = 0;

  /// Called once the device has started. It allocates nothing.
  [[nodiscard]] virtual std::unique_ptr<Kernel> plan() const = 0;

  /// Recomputes one item, or some values of a large one, without the kernel.
  [[nodiscard]] virtual check::Deviation verify(const check::Sample& item) const = 0;
};

}  // namespace crunch::stream
