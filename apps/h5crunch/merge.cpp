#include "engine/job/merge.hpp"

#include "base/sys/resources.hpp"
#include "job_options.hpp"
#include "recipe.hpp"
#include "report.hpp"

namespace crunch::app {
namespace {

sys::ExitCode run_merge(const Arguments& arguments, const ranks::World& world) {
  const output::MergeRequest request{.parts = arguments.values.at("PART"),
                                     .is_virtual = arguments.has("--virtual")};
  const job::JobOptions options{.operation = arguments.command,
                                .request = {},
                                .inputs = {},
                                .output = output_of(arguments),
                                .memory = sys::resources().memory / 2,
                                .threads = threads_of(arguments)};
  return show_report(job::merge(request, options, graph_from_recipe, world), arguments);
}

}  // namespace

Command merge_command() {
  const Options options{{"PART", "...", "The outputs of all runs with --shard, in any order"},
                        {"--virtual", "", "Refer to the shards instead of copying them"}};
  return {"merge", "Join the shards of a job", "h5crunch merge part-*.h5 -o spectrum.h5",
          options + output_options(), run_merge};
}

}  // namespace crunch::app
