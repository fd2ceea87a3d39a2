#include "engine/job/traffic.hpp"

#include "engine/job/result_arrays.hpp"
#include "engine/stream/feed.hpp"

namespace crunch::job {

Index bytes_of_read(const Schedule& schedule, std::size_t pass, std::size_t operand, const Inputs& inputs) {
  const graph::Pass& own = schedule.passes[pass];
  const auto input = schedule.input_of(own.reads[operand]);
  if (!input || schedule.regions[pass].size() == 0) return 0;
  return own.grid.operands[operand].elements_needed(schedule.regions[pass]) *
         stream::stored_element_bytes(inputs.streamed()[*input].parts());
}

Index input_bytes(const Schedule& schedule, std::size_t pass, const Inputs& inputs) {
  Index bytes = 0;
  for (std::size_t i = 0; i < schedule.passes[pass].reads.size(); ++i)
    bytes += bytes_of_read(schedule, pass, i, inputs);
  return bytes;
}

Index output_bytes(const Schedule& schedule, std::size_t pass, const Region& region) {
  Index bytes = 0;
  for (const graph::Output& output : schedule.graph.outputs()) {
    const Schedule::Write write = schedule.write_of(output.value);
    if (write.pass == pass && region.size() > 0)
      bytes += write.binding.part(region).size() * write.binding.type.bytes();
  }
  return bytes;
}

}  // namespace crunch::job
