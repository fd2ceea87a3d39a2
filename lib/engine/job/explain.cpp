#include "engine/job/explain.hpp"

#include <fmt/core.h>

#include "base/sys/parse.hpp"
#include "engine/job/runner.hpp"

namespace crunch::job {

std::string explain(const Schedule& schedule, const Inputs& inputs) {
  const std::vector<Index> numbers = schedule.pass_numbers();
  std::string text;
  Index all_read = 0;
  Index all_written = 0;
  Index all_kept = 0;
  Index most_memory = 0;
  for (std::size_t p = 0; p < schedule.passes.size(); ++p) {
    const graph::Pass& pass = schedule.passes[p];
    Index kept = 0;
    for (const graph::ValueId value : pass.writes) {
      if (!schedule.graph.is_output(value))
        kept += schedule.held(value).size() * schedule.graph.value(value).type.bytes();
    }
    const Index read = input_bytes(schedule, p, inputs);
    const Index written = output_bytes(schedule, p, schedule.regions[p]);
    const Index memory = pass.slab_bytes(pass.grid.smallest_tile());
    text += fmt::format("pass {}: {} kernels over the grid {}{}; reads {}, writes {}, keeps {}\n", numbers[p],
                        pass.steps.size(), to_string(pass.grid.batch),
                        pass.grid.sum.extent > 1 ? fmt::format(" and a sum of {}", pass.grid.sum.extent) : "",
                        size_text(read), size_text(written), size_text(kept));
    all_read += read;
    all_written += written;
    all_kept += kept;
    most_memory = std::max(most_memory, memory);
  }
  return text + fmt::format(
                    "passes: {}\nbytes read: {}\nbytes written: {}\nbytes kept between passes: {}\n"
                    "memory: {} for the smallest slab, beside the kernels' work space\n",
                    numbers.back(), all_read, all_written, all_kept, size_text(most_memory));
}

}  // namespace crunch::job
