#include "job_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/sys/parse.hpp"
#include "base/sys/resources.hpp"
#include "engine/stream/device.hpp"
#include "files/codecs/compression.hpp"
#include "files/publishing/digest.hpp"
#include "report.hpp"

namespace crunch::app {
namespace {

ranks::Share parse_share(std::string_view text) {
  const auto fields = split(text, '/');
  const ranks::Share share{parse_integer(fields.front()), parse_integer(fields.back())};
  if (fields.size() != 2 || share.index < 0 || share.index >= share.count || share.count > 1 << 30) {
    throw InputError(fmt::format("'{}' is not I/N, with I from 0 to N - 1", text));
  }
  return share;
}

Options job_options() {
  return {{"--precision", "single|double", "Work in this precision, whatever the inputs hold"},
          {"--concat", "AXIS",
           "Join the files of a pattern or a list along this axis, not along a new first one"},
          {"--imag", "ADDRESS", "The imaginary part of the first input"},
          {"--pairs", "", "The first input's last axis holds (real, imaginary)"},
          {"--field", "NAME", "Take this member of the first input's compound type"},
          {"--gaps", "nan|zero|fill", "What gaps become, and elements that were never written"},
          {"--raw", "", "Take the stored numbers, without unpacking them, and by position"},
          {"--by-position", "",
           "Take axes and files as they come, whatever their names, coordinates and units say"},
          {"--ignore-writer", "", "Read a file that another program has open for writing"},
          {"--split", "", "Write a complex result as NAME_real and NAME_imag"},
          {"--device", "cpu|gpu",
           "Insist on this device (default: H5CRUNCH_DEVICE, or else a GPU if there is one)"},
          {"--memory", "SIZE", "Most working memory, on the host and on the device each: 512M, 8G"},
          {"--verify", "", "Recompute a sample with independent code; on a mismatch, publish nothing"},
          {"--shard", "I/N", "Compute share I (from 0) of the batch, for merge"},
          {"--resume", "", "Go on from OUTPUT.partial if it is this job's"},
          {"--no-mpi", "", "Under mpirun or srun, let each process run a job of its own"}};
}

job::InputOptions inputs_of(const Arguments& arguments, int threads) {
  job::InputOptions options{.imag = arguments.optional("--imag").value_or("")};
  options.offsets = arguments.optional("--offsets").value_or("");
  options.concat = arguments.optional("--concat").value_or("");
  options.threads = threads;
  options.read.field = arguments.optional("--field").value_or("");
  options.read.pairs = arguments.has("--pairs");
  options.read.unpack.raw = arguments.has("--raw");
  options.read.by_position = arguments.has("--by-position") || arguments.has("--raw");
  options.read.ignores_writer = arguments.has("--ignore-writer");
  options.is_row_major = arguments.has("--row-major");
  if (arguments.has("--row-major") && arguments.has("--column-major"))
    throw InputError("--row-major and --column-major exclude each other");
  if (arguments.has("--gaps")) {
    options.read.unpack.gaps = arguments.choice<h5::Gaps>(
        "--gaps", {{"nan", h5::Gaps::nan}, {"zero", h5::Gaps::zero}, {"fill", h5::Gaps::fill}});
  }
  if (arguments.has("--precision")) {
    options.is_double = arguments.choice<bool>("--precision", {{"single", false}, {"double", true}});
  }
  if (arguments.has("--pairs") && arguments.has("--imag")) {
    throw InputError("--pairs and --imag exclude each other");
  }
  return options;
}

/// An address as any spelling of it would come out, and any other word as it is.
std::string without_spelling(const std::string& word, const std::string& output) {
  const std::size_t end = std::min(word.find(":/"), word.size());
  const std::string file = word.substr(0, end);
  if (!sys::status_of(file).value_or(sys::FileStatus{}).is_regular) return word;
  return (sys::is_same_file(file, output) ? "" : std::filesystem::canonical(file).string()) +
         word.substr(end);
}

std::string request_of(const Arguments& arguments, const std::string& output) {
  const std::set<std::string> change_no_value{
      "--output", "--force",  "--append", "--compress", "--threads",       "--json",  "--quiet",
      "--memory", "--verify", "--resume", "--no-mpi",   "--ignore-writer", "--device"};
  std::string text = arguments.command;
  for (const auto& [name, words] : arguments.values) {
    if (change_no_value.contains(name)) continue;
    text += "\n" + name;
    for (const std::string& word : words) text += " " + without_spelling(word, output);
  }
  return output::digest_text(text);
}

}  // namespace

job::JobOptions job_of(const Arguments& arguments, const ranks::World& world) {
  const sys::Resources ours = sys::part_for_rank(sys::resources(), world.ranks_on_this_node());
  const output::OutputOptions output = output_of(arguments);
  const int threads = threads_of(arguments, world.ranks_on_this_node());
  return {.operation = arguments.command,
          .request = request_of(arguments, output.address.file),
          .inputs = inputs_of(arguments, threads),
          .output = output,
          .split = arguments.has("--split"),
          .memory = arguments.parsed("--memory", parse_size).value_or(ours.memory / 2),
          .threads = threads,
          .shard = arguments.parsed("--shard", parse_share),
          .resume = arguments.has("--resume"),
          .verify = arguments.has("--verify"),
          .shows_progress = !arguments.has("--quiet")};
}

std::function<Index(std::string_view)> integer_between(Index least, Index most) {
  return [=](std::string_view text) {
    const Index value = parse_integer(text);
    if (value < least || value > most) {
      throw InputError(fmt::format("{} is not between {} and {}", value, least, most));
    }
    return value;
  };
}

Option threads_option() {
  return {"--threads", "N", "Most host threads (default: the cores, and two that wait for the disk)"};
}

int threads_of(const Arguments& arguments, int ranks_on_this_node) {
  const int cores = sys::part_for_rank(sys::resources(), ranks_on_this_node).cores;
  return static_cast<int>(arguments.parsed("--threads", integer_between(1, 4096)).value_or(cores + 2));
}

Options output_options() {
  return {{"--output,-o", "FILE[:/NAME]", "Where the result goes (default name: /result)", true},
          {"--force", "", "Replace an existing file, or with --append an existing dataset"},
          {"--append", "", "Keep the file and add the dataset"},
          {"--compress", "CODEC",
           "A level of gzip from 1 to 9, or 0 for none; or gzip, zstd, zstd:LEVEL, lz4 or bitshuffle"},
          threads_option(),
          {"--json", "", "Print the report on stdout as one JSON object"},
          {"--quiet", "", "No progress bar and no summary line"}};
}

output::OutputOptions output_of(const Arguments& arguments) {
  return {.address = output::parse_output(arguments.text("--output")),
          .force = arguments.has("--force"),
          .append = arguments.has("--append"),
          .compression =
              arguments.parsed("--compress", h5::parse_compression).value_or(std::vector<h5::Filter>{}),
          .command = arguments.line,
          .clock = arguments.clock,
          .names_path = !h5::parse_address(arguments.text("--output")).path.empty()};
}

Option offsets_option() {
  return {"--offsets", "ADDRESS", "Row numbers that cut the first input into ragged items"};
}

Options operation_options() { return output_options() + job_options(); }

sys::ExitCode run_as_job(const Arguments& arguments, const ranks::World& world,
                         const std::function<job::Task(job::Inputs&, job::JobOptions&)>& make) {
  // The inputs are opened and the passes planned meanwhile.
  stream::Device::start_early();
  job::JobOptions options;
  world.together([&] { options = job_of(arguments, world); });
  // The passes follow from the memory, and all ranks must have the same.
  options.memory = std::ranges::min(world.gather(options.memory));
  const output::Report report =
      job::run_job(options, [&](job::Inputs& inputs) { return make(inputs, options); }, world);
  return world.is_leader() ? show_report(report, arguments) : sys::ExitCode::done;
}

Command job_command(Command command, const MakeTask& make) {
  const auto has = [&](const char* name) {
    return std::ranges::count(command.options, name, &Option::names) > 0;
  };
  if (has("--column-major") && !has("--row-major"))
    command.options.push_back(
        {"--row-major", "", "Take the matrices of MATLAB as they are stored, and as h5py shows them"});
  command.options = command.options + operation_options();
  command.is_shared = true;
  command.run = [make](const Arguments& arguments, const ranks::World& world) {
    return run_as_job(arguments, world, [&](job::Inputs& inputs, job::JobOptions& /*options*/) {
      return make(arguments, inputs);
    });
  };
  return command;
}

}  // namespace crunch::app
