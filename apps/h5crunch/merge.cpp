#include "files/publishing/merge.hpp"

#include "job_options.hpp"
#include "report.hpp"

namespace crunch::app {
namespace {

sys::ExitCode run_merge(const Arguments& arguments, const ranks::World& /*world*/) {
  const output::MergeRequest request{.parts = arguments.values.at("PART"),
                                     .is_virtual = arguments.has("--virtual")};
  return show_report(output::merge(request, output_of(arguments), threads_of(arguments)), arguments);
}

}  // namespace

Command merge_command() {
  const Options options{{"PART", "...", "The outputs of all runs with --shard, in any order"},
                        {"--virtual", "", "Refer to the shards instead of copying them"}};
  return {"merge", "Join the shards of a job", "h5crunch merge part-*.h5 -o spectrum.h5",
          options + output_options(), run_merge};
}

}  // namespace crunch::app
