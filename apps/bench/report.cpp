#include "report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace crunch::bench {
namespace {

double geometric_mean(const std::vector<double>& values) {
  double logarithms = 0;
  for (const double value : values) logarithms += std::log(value);
  return std::exp(logarithms / static_cast<double>(values.size()));
}

std::string options_of(const Case& job) {
  const FftOptions& options = job.fft;
  std::string text =
      options.lengths.empty() ? "" : fmt::format(" --length {}", fmt::join(options.lengths, ","));
  if (job.is_tapered) text += " --window";
  if (options.centered) text += " --centered";
  if (options.shift) text += " --shift";
  if (options.keep != Keep::all) text += options.keep == Keep::abs ? " --keep abs" : " --keep power";
  return text.substr(1);
}

void print_json(const std::string& title, const Case& job, const Result& result) {
  nlohmann::ordered_json line{
      {"operation", job.operation},          {"type", job.type.name()}, {"shape", job.shape},
      {"seconds", result.seconds},           {"peer", nullptr},         {"peer_seconds", nullptr},
      {"copy_seconds", result.copy_seconds}, {"error", nullptr},        {"plan", result.plan},
      {"plan_seconds", result.plan_seconds}, {"suite", title}};
  if (result.peer) {
    line.update(
        {{"peer", result.peer->name}, {"peer_seconds", result.peer->seconds}, {"error", result.peer->error}});
  }
  if (const auto& peer = result.second_peer) {
    line.update(
        {{"second_peer", peer->name}, {"second_peer_seconds", peer->seconds}, {"second_error", peer->error}});
  }
  if (job.is_interpreted) line["interpreted"] = true;
  if (!job.function.empty()) line["function"] = job.function;
  if (job.operation == "order") line["bins"] = job.second.empty() ? 0 : job.second[0];
  if (job.columns > 0) line["columns"] = job.columns;
  if (result.kokkoskernels_seconds) line["kokkoskernels_seconds"] = *result.kokkoskernels_seconds;
  if (result.plain_seconds)
    line.update({{"options", options_of(job)}, {"plain_seconds", *result.plain_seconds}});
  if (job.operation == "gemv") line.update({{"op", std::string(1, job.op)}, {"vectors", job.vectors}});
  if (job.operation == "psd" || job.operation == "csd" || job.operation == "stft")
    line["segment"] = job.segment;
  if (job.operation == "filter") line.update({{"taps", job.taps}, {"up", job.up}, {"down", job.down}});
  if (job.operation == "cumsum" || !job.sections.empty())
    line.update({{"axis", job.second[0]}, {"sections", job.sections}});
  if (job.operation == "ndimage" || job.operation == "cosine") line["window"] = job.second;
  if (job.operation == "circular") line["own_responses"] = job.has_own_responses;
  if (job.operation == "median") line["axis"] = job.time_last ? -1 : -2;
  if (!job.fft.axes.empty()) line["axes"] = job.fft.axes;
  fmt::print("{}\n", line.dump());
}

void print_row(const Case& job, const Result& result) {
  const std::string operation = job.operation == "gemv" ? fmt::format("gemv {}", job.op) : job.operation;
  fmt::print("{:8} {:4} {:22} {:8.3f} ms  {:.2f} of copy", operation, job.type.name(), to_string(job.shape),
             1e3 * result.seconds, result.copy_seconds / result.seconds);
  for (const auto& peer : {result.peer, result.second_peer}) {
    if (peer)
      fmt::print("  {:5.2f} x {}  error {:.0e}", peer->seconds / result.seconds, peer->name, peer->error);
  }
  if (job.columns > 0) fmt::print("  by {} columns:", job.columns);
  if (result.kokkoskernels_seconds)
    fmt::print("  {:.1f} x KokkosKernels", *result.kokkoskernels_seconds / result.seconds);
  if (job.operation == "filter") fmt::print("  {} taps, {}/{}:", job.taps, job.up, job.down);
  if (result.plain_seconds)
    fmt::print("  {:.2f} of plain with {}", *result.plain_seconds / result.seconds, options_of(job));
  fmt::print("  {}\n", result.plan);
}

}  // namespace

void Report::add(const Case& job, const Result& result) {
  if (json_) {
    print_json(title_, job, result);
  } else {
    print_row(job, result);
    // rfft and irfft count together.
    Speeds& speeds =
        by_precision_[std::string((job.fft.axes.empty() ? job.type : job.type.complex()).name())];
    speeds.of_copy.push_back(result.copy_seconds / result.seconds);
    if (result.peer) speeds.of_peer.push_back(result.peer->seconds / result.seconds);
    if (result.plain_seconds) speeds.of_plain.push_back(*result.plain_seconds / result.seconds);
  }
  std::fflush(stdout);
}

void Report::summarise() const {
  for (const auto& [type, speeds] : by_precision_) {
    fmt::print("mean of {} in {}: {:.2f} of copy", title_, type, geometric_mean(speeds.of_copy));
    if (!speeds.of_peer.empty()) {
      fmt::print(", {:.2f} x the peer, at worst {:.2f}", geometric_mean(speeds.of_peer),
                 *std::min_element(speeds.of_peer.begin(), speeds.of_peer.end()));
    }
    if (!speeds.of_plain.empty()) {
      fmt::print(", {:.2f} of plain, at worst {:.2f}", geometric_mean(speeds.of_plain),
                 std::ranges::min(speeds.of_plain));
    }
    fmt::print("\n");
  }
}

}  // namespace crunch::bench
