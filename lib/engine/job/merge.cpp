#include "engine/job/merge.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "engine/job/totals.hpp"

namespace crunch::job {
namespace {

/// A new folder, which is removed with all that is in it.
class ScratchFolder {
 public:
  explicit ScratchFolder(const std::string& prefix) : path_(prefix + "XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr)
      throw SystemError(fmt::format("cannot make the folder {}: {}", path_, std::strerror(errno)));
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] std::string file(const char* name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

}  // namespace

output::Report merge(const output::MergeRequest& request, const JobOptions& options,
                     const Recompile& recompile, const ranks::World& world) {
  const std::vector<output::Shard> shards = output::open_shards(request.parts);
  const output::Shard& first = shards[0];
  std::size_t total = 0;
  while (total < first.datasets.size() && first.role(total) != output::total_role) ++total;
  if (total == first.datasets.size()) return output::merge(shards, request, options.output, options.threads);

  const ScratchFolder folder(output::partial_path(options.output.address.file) + "-totals-");
  output::join_handed(shards, folder.file("handed.h5"));
  const auto program = first.fact<std::string>("program");
  const graph::Graph graph =
      recompile(program, first.fact<std::vector<std::string>>(output::recipe_attribute, total));
  JobOptions of_totals = options;
  of_totals.inputs.read.by_position = true;
  of_totals.output = {.address = {folder.file("totals.h5"), first.name(), ""}};
  const MakeTask make = [&](Inputs& inputs) {
    return Task{
        graph_of_totals(graph, first, folder.file("handed.h5"), inputs), "", {}, program, first.is_group()};
  };
  const output::Totals totals{folder.file("totals.h5"), run_job(of_totals, make, world).facts};
  return output::merge(shards, request, options.output, options.threads, totals);
}

}  // namespace crunch::job
