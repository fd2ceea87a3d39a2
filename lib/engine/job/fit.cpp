#include "engine/job/fit.hpp"

#include "engine/job/partial.hpp"
#include "engine/stream/fit.hpp"
#include "engine/stream/flow.hpp"

namespace crunch::job {

void require_fit(const Schedule& schedule, const Inputs& inputs, const JobOptions& options) {
  sys::ThreadPool pool(options.threads);
  const stream::Device device(pool);
  const Index memory = std::min(options.memory, stream::usable_device_bytes());
  for (std::size_t p = 0; p < schedule.passes.size(); ++p) {
    const graph::Pass& pass = schedule.passes[p];
    if (!stream::yields(pass, schedule.regions[p])) continue;
    const Shape tile = stream::smallest_tile(pass.grid, schedule.regions[p].count);
    stream::Footprint slab = stream::Steps(schedule.graph, pass).footprint(tile);
    std::deque<KeptSource> kept;
    std::vector<stream::Parts> reads;
    for (const graph::ValueId value : pass.reads) {
      const auto input = schedule.input_of(value);
      reads.push_back(input ? inputs.streamed()[*input].parts()
                            : stream::Parts{&kept.emplace_back(schedule.graph.value(value), Region{})});
      slab += stream::Feed(reads.back(), pass.grid.operands[reads.size() - 1]).footprint(tile);
    }
    for (std::size_t i = 0; i < pass.writes.size(); ++i) {
      const bool split = options.split && schedule.graph.is_output(pass.writes[i]);
      slab += stream::Drain(pass.writes[i], pass.grid.results[i], split).footprint(tile);
    }
    stream::require_fit(schedule.graph, pass, reads, slab, memory);
  }
}

}  // namespace crunch::job
