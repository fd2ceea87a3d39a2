#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>
#include <random>

#include "base/sys/parse.hpp"
#include "crunch/core/error.hpp"
#include "crunch/core/host_threads.hpp"
#include "crunch/team/compilation.hpp"
#include "report.hpp"
#include "suites.hpp"

namespace crunch::bench {
namespace {

const std::map<std::string, Transform> transforms{{"fft", Transform::fft},
                                                  {"ifft", Transform::ifft},
                                                  {"rfft", Transform::rfft},
                                                  {"irfft", Transform::irfft}};

struct Arguments {
  Case job;
  std::vector<std::string> shapes;
  std::vector<std::string> suites;
  std::vector<std::string> types;
  std::string axes = "-1";
  std::string lengths;
  std::string of = "columns";
  std::string bytes = Device::is_gpu() ? "1G" : "32M";
  SuiteOptions suite;
  int threads = available_cores();
  int samples = 5;
  /// Which of how many.
  std::pair<Index, Index> part{0, 1};
  bool json = false;
};

template <class Enum>
void add_choice(CLI::App& app, const std::string& name, Enum& value,
                const std::map<std::string, Enum>& choices) {
  app.add_option(name, value)->transform(CLI::CheckedTransformer(choices))->group("Transforms");
}

void describe(CLI::App& app, Arguments& arguments) {
  Case& job = arguments.job;
  auto* operation =
      app.add_option("operation", job.operation)
          ->check(CLI::IsMember(
              {"fft",   "ifft", "rfft", "irfft",  "gemv",     "gram",  "matmul", "cholesky",
               "solve", "qr",   "eigh", "svd",    "lstsq",    "det",   "expm",   "solve_triangular",
               "psd",   "csd",  "stft", "filter", "circular", "median"}));
  auto* shape =
      app.add_option("--shape", arguments.shapes, "Of the first input, such as 32768,4096; may repeat");
  shape->allow_extra_args(false)->needs(operation);
  operation->needs(shape);
  app.add_option("--type", arguments.types, "May repeat")
      ->allow_extra_args(false)
      ->check(CLI::IsMember({"f32", "f64", "c64", "c128"}));
  app.add_flag("--json", arguments.json, "Print one JSON object for each case");
  app.add_option("--threads", arguments.threads, "Of a CPU, for us and for the peers alike")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  app.add_option("--samples", arguments.samples, "Whose median counts; 0 runs each call only once")
      ->check(CLI::NonNegativeNumber)
      ->capture_default_str();
  app.add_flag("!--no-peer", job.has_peer,
               "For transforms and filters, whose peers may take minutes to plan");

  app.add_option("--suite", arguments.suites, "Named sets of cases")
      ->check(CLI::IsMember(suite_names()))
      ->excludes(operation);
  app.add_option("--seed", arguments.suite.seed, "Of the random suites")->capture_default_str();
  app.add_flag("--interpret", job.is_interpreted,
               "On a GPU, time chains and transforms as they run until they are compiled");
  app.add_option("--draws", arguments.suite.draws, "Cases in a random suite, for each type")
      ->capture_default_str();
  app.add_option("--part", arguments.part,
                 "K/N: only every Nth of the shuffled cases, from the Kth; K begins at 0")
      ->delimiter('/');
  app.add_option("--bytes", arguments.bytes, "Size of a suite's first inputs")->capture_default_str();

  app.add_option("--axes,--axis", arguments.axes)->group("Transforms");
  app.add_option("--length", arguments.lengths)->group("Transforms");
  add_choice(app, "--norm", job.fft.norm,
             {{"backward", Norm::backward}, {"ortho", Norm::ortho}, {"forward", Norm::forward}});
  add_choice(app, "--keep", job.fft.keep, {{"abs", Keep::abs}, {"power", Keep::power}});
  app.add_flag("--centered", job.fft.centered)->group("Transforms");
  app.add_flag("--shift", job.fft.shift)->group("Transforms");
  app.add_flag("--window", job.is_tapered, "Hann's, along each axis")->group("Transforms");
  app.add_flag("!--no-vkfft", job.has_vkfft, "VkFFT takes seconds to compile each transform")
      ->group("Transforms");

  app.add_option("--columns", job.columns, "Of B, which is otherwise square")
      ->check(CLI::PositiveNumber)
      ->group("matmul");
  app.add_option("--op", job.op)->check(CLI::IsMember({"n", "t", "c"}))->group("gemv");
  app.add_option("--vectors", job.vectors, "Vectors that share each matrix")
      ->check(CLI::PositiveNumber)
      ->group("gemv");
  app.add_option("--policy", job.policy)
      ->check(CLI::IsMember({"automatic", "generic", "tile16", "tile32"}))
      ->group("gemv");
  app.add_option("--of", arguments.of)->check(CLI::IsMember({"columns", "rows"}))->group("gram");
  app.add_flag("!--no-conjugate", job.conjugate)->group("gram");
  app.add_option("--segment", job.segment, "Segments overlap by half; --axis is one of the last two")
      ->check(CLI::PositiveNumber)
      ->group("psd, csd and stft");
  app.add_option("--taps", job.taps)->check(CLI::Range(1, 1 << 22))->group("filter");
  app.add_option("--up", job.up)->check(CLI::Range(1, 1 << 20))->group("filter");
  app.add_option("--down", job.down)->check(CLI::Range(1, 1 << 20))->group("filter");
  app.add_option("--method", job.method, "The last three need a --length")
      ->check(CLI::IsMember({"automatic", "plain", "tiled", "registers", "cache", "memory"}))
      ->group("filter");
  app.add_flag("--own-responses", job.has_own_responses, "In ifft(fft(x) * h), each line has its own h")
      ->group("circular");
}

void set_axes(const Arguments& arguments, Case& job) {
  const Index rank = std::ssize(job.shape);
  for (const Index axis : parse_integers(arguments.axes)) {
    const auto index = static_cast<int>(axis < 0 ? axis + rank : axis);
    if (index < 0 || index >= rank || std::count(job.fft.axes.begin(), job.fft.axes.end(), index) > 0) {
      throw InputError("--axes " + arguments.axes + " doesn't fit the shape " + to_string(job.shape));
    }
    job.fft.axes.push_back(index);
  }
  if (!arguments.lengths.empty()) job.fft.lengths = parse_integers(arguments.lengths);
  if (!job.fft.lengths.empty() && job.fft.lengths.size() != job.fft.axes.size()) {
    throw InputError("--length needs one number for each of --axes");
  }
}

bool is_spectrum(const Case& job) {
  return job.operation == "psd" || job.operation == "csd" || job.operation == "stft";
}

void set_time_axis(const Arguments& arguments, Case& job) {
  set_axes(arguments, job);
  const Index from_end = std::ssize(job.shape) - std::exchange(job.fft.axes, {}).front();
  if (from_end > 2 || (is_spectrum(job) && job.shape.end()[-from_end] < job.segment)) {
    throw InputError("time must be one of the last two axes, and hold a segment");
  }
  job.time_last = from_end == 1;
}

bool is_decomposition(const Case& job) {
  return job.operation == "eigh" || job.operation == "svd" || job.operation == "lstsq";
}

bool is_function_of_square(const Case& job) {
  return job.operation == "det" || job.operation == "expm" || job.operation == "solve_triangular";
}

void check_matrices(const Case& job) {
  const Index excess = job.shape.end()[-2] - job.shape.back();
  const bool square = job.operation == "cholesky" || job.operation == "solve" || job.operation == "eigh" ||
                      is_function_of_square(job);
  if ((square && excess != 0) || ((job.operation == "qr" || is_decomposition(job)) && excess < 0)) {
    throw InputError(job.operation + " can't factor matrices of the shape " + to_string(job.shape));
  }
}

std::vector<Case> listed_cases(const Arguments& arguments, std::vector<Type> types) {
  const bool transform = transforms.contains(arguments.job.operation);
  if (types.empty()) types.push_back({.is_complex = transform && arguments.job.operation != "rfft"});
  std::vector<Case> cases;
  for (const Type type : types) {
    for (const std::string& shape : arguments.shapes) {
      Case& job = cases.emplace_back(arguments.job);
      job.type = type;
      job.shape = parse_integers(shape);
      job.of_rows = arguments.of == "rows";
      if (*std::min_element(job.shape.begin(), job.shape.end()) < 1 || (!transform && job.shape.size() < 2)) {
        throw InputError("there is nothing to time for the shape " + to_string(job.shape));
      }
      if (job.operation == "rfft" && type.is_complex) throw InputError("rfft takes f32 or f64");
      if (transform) {
        set_axes(arguments, job);
      } else if (is_spectrum(job) || job.operation == "filter" || job.operation == "median") {
        set_time_axis(arguments, job);
      } else {
        check_matrices(job);
      }
    }
  }
  return cases;
}

Result measure(Case job) {
  if (!job.lengths.empty()) return run_ragged(job);
  if (job.operation == "gemv") return run_gemv(job);
  if (job.operation == "gram") return run_gram(job);
  if (job.operation == "matmul") return run_matmul(job);
  if (job.operation == "elementwise") return run_elementwise(job);
  if (job.operation == "chain") return run_chain(job);
  if (job.operation == "order") return run_order(job);
  if (job.operation == "reduce") return run_reduce(job);
  if (job.operation == "transpose") return run_transpose(job);
  if (job.operation == "indexing") return run_indexing(job);
  if (job.operation == "filter") return run_filter(job);
  if (job.operation == "cumsum" || !job.sections.empty()) return run_scan(job);
  if (job.operation == "circular") return run_circular(job);
  if (job.operation == "cosine") return run_cosine(job);
  if (job.operation == "ndimage") return run_image_filter(job);
  if (job.operation == "median") return run_median(job);
  if (is_function_of_square(job)) return run_square(job);
  if (is_decomposition(job)) return run_decomposition(job);
  if (is_spectrum(job)) return run_spectrum(job);
  if (!transforms.contains(job.operation)) return run_factorisation(job);
  job.fft.transform = transforms.at(job.operation);
  return run_transform(job);
}

/// Returns whether every result agrees with the peer's.
bool run(const std::vector<Case>& cases, const std::string& title, bool json) {
  Report report(title, json);
  bool agreed = true;
  for (const Case& job : cases) {
    const Result result = measure(job);
    report.add(job, result);
    // The peer rounds too, and sums a long column in single precision.
    for (const auto& peer : {result.peer, result.second_peer})
      agreed = agreed && (!peer || peer->error < (job.type.is_double ? 1e-11 : 1e-3));
  }
  report.summarise();
  return agreed;
}

int run(Arguments arguments) {
  for (const Type type : all_types) {
    if (std::count(arguments.types.begin(), arguments.types.end(), type.name()) > 0)
      arguments.suite.types.push_back(type);
  }
  if (arguments.suites.empty() && arguments.shapes.empty())
    throw InputError("name an operation or a --suite; see --help");
  arguments.suite.bytes = parse_size(arguments.bytes);
  const std::vector<Case> listed = listed_cases(arguments, arguments.suite.types);
  const auto [part, parts] = arguments.part;
  if (part < 0 || part >= parts) throw InputError("--part K/N needs a K from 0 to N - 1");
  const Device device(arguments.threads, arguments.samples);
  set_compilation(arguments.job.is_interpreted ? Compilation::never : Compilation::at_once);
  bool agreed = run(listed, arguments.job.operation, arguments.json);
  Index number = 0;
  for (const std::string& suite : arguments.suites) {
    std::vector<Case> all = suite_cases(suite, arguments.suite);
    if (parts > 1) std::ranges::shuffle(all, std::mt19937_64(arguments.suite.seed));
    std::vector<Case> cases;
    for (Case& job : all) {
      job.has_peer = arguments.job.has_peer;
      job.has_vkfft = arguments.job.has_vkfft;
      job.is_interpreted = arguments.job.is_interpreted;
      if (number++ % parts == part) cases.push_back(job);
    }
    agreed = run(cases, suite, arguments.json) && agreed;
  }
  if (!agreed) std::cerr << "error: a result differs from the peer's\n";
  return agreed ? 0 : 1;
}

}  // namespace
}  // namespace crunch::bench

int main(int argc, char** argv) try {
  CLI::App app("Times h5crunch's kernels on resident data, beside the vendor's library and a plain copy.");
  app.footer("Example:\n  h5crunch-bench fft --type c64 --shape 32768,4096");
  crunch::bench::Arguments arguments;
  crunch::bench::describe(app, arguments);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return crunch::bench::run(arguments);
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return dynamic_cast<const crunch::InputError*>(&error) != nullptr ? 2 : 3;
}
