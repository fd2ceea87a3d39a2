#include "engine/ops/signals/filter.hpp"

#include "base/sys/parse.hpp"
#include "crunch/filter/plan.hpp"
#include "operands.hpp"

namespace crunch::app {
namespace {

/// The two ends of a band. One of them may be open.
struct Band {
  std::optional<double> low;
  std::optional<double> high;
};

Band parse_band(std::string_view text) {
  const std::vector<std::string_view> ends = split(text, ',');
  if (ends.size() != 2 || (ends[0].empty() && ends[1].empty()))
    throw InputError("'" + std::string(text) + "' is not LOW,HIGH; for a low-pass write ,HIGH");
  const auto end = [](std::string_view word) {
    return word.empty() ? std::nullopt : std::optional(parse_positive(word));
  };
  return {end(ends[0]), end(ends[1])};
}

std::vector<double> band_taps(const Arguments& arguments, Operands& operands, double sample_rate) {
  if (!arguments.has("--order")) throw InputError("--band needs --order");
  const Band band = arguments.parsed("--band", parse_band).value();
  ops::FilterDesign design{
      .taps = arguments.parsed("--order", integer_between(0, max_filter_taps - 1)).value() + 1,
      .sample_rate = sample_rate,
      .passes_zero = !band.low};
  for (const std::optional<double>& end : {band.low, band.high}) {
    if (end) design.cutoffs.push_back(*end);
  }
  design.window = operands.window().value_or(design.window);
  return ops::design_filter(design);
}

ops::NodePointer filter_node(const Arguments& arguments, Operands& operands) {
  using enum ops::FilterMode;
  if (arguments.has("--taps") == arguments.has("--band")) throw InputError("give either --taps or --band");
  for (const std::string name : {"--order", "--sample-rate", "--window"}) {
    if (arguments.has(name) && arguments.has("--taps"))
      throw InputError(name + " is for --band, not for --taps");
  }
  ops::FilterSettings settings{
      .mode = arguments.choice<ops::FilterMode>(
          "--mode", {{"causal", causal}, {"same", same}, {"full", full}, {"valid", valid}}),
      .down = arguments.parsed("--down", integer_between(1, max_filter_factor)).value_or(1)};
  const std::vector<graph::Value> values = operands.open({"INPUT", "--taps"});
  settings.axis = operands.axis("--axis", values[0]).value_or(-1);
  if (values.size() == 2) return ops::make_filter(values[0], values[1], settings, operands.messages);
  const double rate = operands.sample_rate(values[0], settings.axis).value;
  operands.result_units = values[0].units;
  return ops::make_filter(values[0], band_taps(arguments, operands, rate), settings, operands.messages);
}

ops::NodePointer resampling_node(const Arguments& arguments, Operands& operands) {
  if (!arguments.has("--up") && !arguments.has("--down")) throw InputError("give --up, --down or both");
  const auto factor = [&](const char* name) {
    return arguments.parsed(name, integer_between(1, Index{1} << 40)).value_or(1);
  };
  const ops::Resampling ratio(factor("--up"), factor("--down"));
  const graph::Value x = operands.open({"INPUT"})[0];
  const ops::FilterSettings settings{operands.axis("--axis", x).value_or(-1), ops::FilterMode::same, ratio.up,
                                     ratio.down};
  const ops::Window window = operands.window().value_or(ops::Window(ops::NamedWindow("kaiser", 5)));
  operands.result_units = x.units;
  return ops::make_filter(x, ratio.taps(window), settings, operands.messages);
}

}  // namespace

std::vector<Command> filter_commands() {
  const Options recordings{{"INPUT", "", "The address of the recordings"},
                           {"--axis", "A", "The time axis (default: -1)"}};
  const Options filter{
      {"--taps", "ADDRESS", "One row of taps, or a bank that has them along the time axis"},
      {"--band", "LOW,HIGH", "In place of --taps: pass these frequencies, as firwin. An end may be empty"},
      {"--order", "N", "The order of that filter, which has N + 1 taps"},
      {"--sample-rate", "RATE",
       "Samples in a unit of time, for --band (default: from the coordinates, or else 1)"},
      {"--window", "NAME|ADDRESS", "The window of that filter (default: hamming)"},
      {"--mode", "causal|same|full|valid", "As lfilter, or a mode of oaconvolve (default: causal)"},
      {"--down", "D", "Keep every D-th output (default: 1)"}};
  const Options resample{
      {"--up", "U", "Multiply the sample rate by this (default: 1)"},
      {"--down", "D", "Divide it by this (default: 1)"},
      {"--window", "NAME|ADDRESS", "The window of the low-pass filter (default: kaiser,5)"}};
  return {operation_command(
              {"filter",
               "FIR filters and decimation, as scipy.signal.lfilter and oaconvolve",
               "h5crunch filter run.h5:/pressure --band 20,2000 --order 512 --sample-rate 48000 -o band.h5",
               recordings + filter,
               {}},
              filter_node),
          operation_command({"resample",
                             "Another sample rate, as scipy.signal.resample_poly",
                             "h5crunch resample run.h5:/pressure --up 147 --down 160 -o slower.h5",
                             recordings + resample,
                             {}},
                            resampling_node)};
}

}  // namespace crunch::app
