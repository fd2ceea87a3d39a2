#include "engine/ops/signals/filter.hpp"

#include "base/sys/parse.hpp"
#include "crunch/filter/plan.hpp"
#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/scans.hpp"
#include "engine/ops/signals/recursive_design.hpp"
#include "operands.hpp"

namespace crunch::app {
namespace {

/// The two ends of a band. One of them may be open.
struct Band {
  std::optional<double> low;
  std::optional<double> high;

  [[nodiscard]] std::vector<double> cutoffs() const {
    if (low && high) return {*low, *high};
    return {low ? *low : high.value()};
  }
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
  if (!arguments.has("--order")) throw InputError("--band needs --order, or --butter");
  const Band band = arguments.parsed("--band", parse_band).value();
  ops::FilterDesign design{
      .taps = arguments.parsed("--order", integer_between(0, max_filter_taps - 1)).value() + 1,
      .cutoffs = band.cutoffs(),
      .sample_rate = sample_rate,
      .passes_zero = !band.low};
  design.window = operands.window().value_or(design.window);
  return ops::design_filter(design);
}

ops::NodePointer filter_node(const Arguments& arguments, Operands& operands) {
  using enum ops::FilterMode;
  if (arguments.has("--taps") == arguments.has("--band"))
    throw InputError("give either --taps or --band, or else --butter, --notch or --sos");
  if (arguments.has("--zero-phase"))
    throw InputError(
        "--zero-phase is for --butter, --notch and --sos; symmetric taps shift no phase with --mode same");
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

Recurrence butterworth_sections(const Arguments& arguments, double sample_rate) {
  using enum ops::BandType;
  const Band band = arguments.parsed("--band", parse_band).value();
  return ops::design_recursive({.order = arguments.parsed("--butter", integer_between(1, 64)).value(),
                                .cutoffs = band.cutoffs(),
                                .type = !band.low   ? low_pass
                                        : band.high ? band_pass
                                                    : high_pass,
                                .sample_rate = sample_rate})
      .sections();
}

Recurrence notch_section(std::string_view text, double sample_rate) {
  const std::vector<std::string_view> words = split(text, ',');
  if (words.size() != 2) throw InputError("'" + std::string(text) + "' is not F,Q, such as 50,30");
  return ops::design_notch(parse_positive(words[0]), parse_positive(words[1]), sample_rate);
}

Recurrence stored_sections(const job::Input& table) {
  constexpr Index most_sections = 1024;
  const Shape& shape = ops::require_dense(table.value).shape;
  if (shape.empty() || shape.size() > 2 || shape.back() != 6 || shape[0] == 0 || shape[0] > most_sections)
    throw InputError(table.value.description() + ", but --sos takes up to 1024 sections as rows of 6");
  return language::sections_from(table.values(whole(shape)));
}

/// Those of --sos, --butter and --notch, one after another.
Recurrence all_sections(const Arguments& arguments, Operands& operands, const graph::Value& x, int axis) {
  Recurrence filter{Recurrence::Rule::sections};
  const auto add = [&](const Recurrence& more) {
    filter.coefficients.insert(filter.coefficients.end(), more.coefficients.begin(), more.coefficients.end());
  };
  if (arguments.has("--sos")) {
    add(stored_sections(operands.inputs.open_table(arguments.text("--sos"))));
  } else {
    operands.result_units = x.units;
  }
  if (!arguments.has("--butter") && !arguments.has("--notch")) {
    if (arguments.has("--sample-rate"))
      throw InputError("--sample-rate is for --band and --notch, not for --sos");
    return filter;
  }
  const double rate = operands.sample_rate(x, axis).value;
  if (arguments.has("--butter")) add(butterworth_sections(arguments, rate));
  if (const auto notch =
          arguments.parsed("--notch", [&](std::string_view text) { return notch_section(text, rate); }))
    add(*notch);
  return filter;
}

job::Task recursive_filter_task(const Arguments& arguments, Operands& operands) {
  for (const std::string name : {"--taps", "--order", "--window", "--mode"}) {
    if (arguments.has(name))
      throw InputError(name + " is for a FIR filter, not for --butter, --notch or --sos");
  }
  if (arguments.has("--butter") != arguments.has("--band"))
    throw InputError(arguments.has("--band") ? "--band needs --butter here" : "--butter needs --band");
  const Index down = arguments.parsed("--down", integer_between(1, max_filter_factor)).value_or(1);
  const graph::Value value = ops::require_dense(operands.open({"INPUT"})[0]);
  const int axis =
      ops::resolve_axes({operands.axis("--axis", value).value_or(-1)}, value, operands.messages)[0];
  const Recurrence filter = all_sections(arguments, operands, value, axis);
  language::Array x = operands.builder.input(value);
  if (std::ranges::any_of(filter.coefficients, &c128::im)) x = language::converted(x, x.type.complex());
  const language::Array y =
      arguments.has("--zero-phase")
          ? language::filtered_both_ways(x, axis, filter, {.edge = language::usual_edge(filter)})
          : language::filtered_recursively(x, axis, filter).outputs;
  operands.settings = to_string({axis, down, arguments.has("--zero-phase")});
  for (const c128 coefficient : filter.coefficients)
    operands.settings += " " + ops::exact_text(coefficient.re) + " " + ops::exact_text(coefficient.im);
  return operands.task({language::sliced(y, axis, {0, ceil_div(y.extent(axis), down), down})});
}

job::Task filter_task(const Arguments& arguments, job::Inputs& inputs) {
  Operands operands{arguments, inputs};
  if (arguments.has("--sos") || arguments.has("--butter") || arguments.has("--notch"))
    return recursive_filter_task(arguments, operands);
  return operands.task(operands.call(arguments.command, filter_node(arguments, operands)));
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
      {"--band", "LOW,HIGH", "In place of --taps: pass these frequencies. An end may be empty"},
      {"--order", "N", "Pass the band with N + 1 taps, as firwin"},
      {"--butter", "ORDER", "Pass the band with a recursive filter, as butter and sosfilt"},
      {"--notch", "F,Q", "Take out a band of the width F / Q around the frequency F, as iirnotch"},
      {"--sos", "ADDRESS", "A recursive filter of your own, as rows of second-order sections"},
      {"--zero-phase", "", "Run a recursive filter forwards and then backwards, as sosfiltfilt"},
      {"--sample-rate", "RATE",
       "Samples in a unit of time, for --band and --notch (default: from the coordinates, or else 1)"},
      {"--window", "NAME|ADDRESS", "The window for --order (default: hamming)"},
      {"--mode", "causal|same|full|valid", "As lfilter, or a mode of oaconvolve (default: causal)"},
      {"--down", "D", "Keep every D-th output (default: 1)"}};
  const Options resample{
      {"--up", "U", "Multiply the sample rate by this (default: 1)"},
      {"--down", "D", "Divide it by this (default: 1)"},
      {"--window", "NAME|ADDRESS", "The window of the low-pass filter (default: kaiser,5)"}};
  return {job_command(
              {"filter",
               "FIR and recursive filters, as scipy.signal.lfilter, oaconvolve and sosfiltfilt",
               "h5crunch filter run.h5:/pressure --band 20,2000 --order 512 --sample-rate 48000 -o band.h5",
               recordings + filter,
               {}},
              filter_task),
          operation_command({"resample",
                             "Another sample rate, as scipy.signal.resample_poly",
                             "h5crunch resample run.h5:/pressure --up 147 --down 160 -o slower.h5",
                             recordings + resample,
                             {}},
                            resampling_node)};
}

}  // namespace crunch::app
