#pragma once

#include <map>

#include "crunch/job/verify.hpp"
#include "crunch/stream/steps.hpp"

namespace crunch::job {

/// --verify for a graph of several calls, most of whose values are never written. It checks a few items of
/// each step against its own operands, while they are on the device. Throws a Failure if one is wrong.
class StepChecker final : public stream::Inspector {
 public:
  /// The operands of a sum that the slabs cut are gathered in nameless files that begin with `spill_path`.
  StepChecker(const graph::Graph& graph, std::string spill_path)
      : graph_(graph), spill_path_(std::move(spill_path)) {}

  void inspect(const stream::Device& device, const graph::Step& step, const graph::Slab& slab) override;

  [[nodiscard]] const Verdict& verdict() const { return verdict_; }

 private:
  /// An item of a sum that is under way.
  struct Gathering {
    Region item;
    std::deque<sys::File> operands{};
  };

  void gather(const stream::Device& device, const graph::Step& step, const graph::Slab& slab);
  void check(const graph::Call& call, const graph::Sample& sample);

  const graph::Graph& graph_;
  std::string spill_path_;
  std::map<const graph::Step*, Gathering> sums_;
  Verdict verdict_;
};

}  // namespace crunch::job
