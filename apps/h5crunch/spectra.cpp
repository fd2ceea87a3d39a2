#include "engine/ops/signals/spectra.hpp"

#include "base/sys/parse.hpp"
#include "crunch/fft/options.hpp"
#include "engine/language/reductions.hpp"
#include "operands.hpp"

namespace crunch::app {
namespace {

Options spectra_options() {
  return {{"INPUT", "", "The address of the recordings"},
          {"--axis", "A", "The time axis (default: -1)"},
          {"--segment", "N", "The samples in a segment (default: 256, or the length of a window dataset)"},
          {"--overlap", "N", "The samples that successive segments share (default: half a segment)"},
          {"--length", "N", "Pad each segment with zeros to this length"},
          {"--window", "NAME|ADDRESS",
           "Taper each segment: a window such as hann or tukey,0.25, or a dataset (default: hann)"},
          {"--sample-rate", "RATE", "Samples in a unit of time (default: from the coordinates, or else 1)"},
          {"--detrend", "constant|linear|none",
           "Take each segment's mean away, its best line, or nothing (default: constant)"},
          {"--scaling", "density|spectrum",
           "Power for a unit of frequency, or that of a tone (default: density)"}};
}

ops::SpectraSettings settings_of(const Arguments& arguments) {
  return {.segment = arguments.parsed("--segment", integer_between(1, max_fft_length)),
          .overlap = arguments.parsed("--overlap", integer_between(0, max_fft_length)),
          .length = arguments.parsed("--length", integer_between(1, max_fft_length)),
          .detrend = arguments.choice<Detrend>(
              "--detrend",
              {{"constant", Detrend::constant}, {"linear", Detrend::linear}, {"none", Detrend::none}}),
          .scale = arguments.choice<PowerScale>(
              "--scaling", {{"density", PowerScale::density}, {"spectrum", PowerScale::spectrum}})};
}

/// Opens the input, and completes the `settings` with what depends on it.
graph::Value open_recordings(Operands& operands, ops::SpectraSettings& settings) {
  graph::Value x = operands.open({"INPUT"})[0];
  settings.axis = operands.axis("--axis", x).value_or(-1);
  settings.channel_axis = operands.axis("--channel-axis", x);
  const ops::SampleRate rate = operands.sample_rate(x, settings.axis);
  settings.sample_rate = rate.value;
  settings.time_unit = rate.time_unit;
  settings.window = operands.window().value_or(settings.window);
  return x;
}

Command spectra_command(const Command& command, decltype(&ops::make_psd) make) {
  return operation_command(command, [=](const Arguments& arguments, Operands& operands) {
    ops::SpectraSettings settings = settings_of(arguments);
    const graph::Value x = open_recordings(operands, settings);
    return make(x, settings, operands.messages);
  });
}

job::Task psd_task(const Arguments& arguments, job::Inputs& inputs) {
  const bool is_median = arguments.choice<bool>("--average", {{"mean", false}, {"median", true}});
  Operands operands{arguments, inputs};
  ops::SpectraSettings settings = settings_of(arguments);
  const graph::Value x = open_recordings(operands, settings);
  if (!is_median) return operands.task(operands.call("psd", ops::make_psd(x, settings, operands.messages)));
  const language::Array powers =
      operands.call("spectrogram", ops::make_periodograms(x, settings, operands.messages))[0];
  operands.settings += " median";
  return operands.task({language::median_of_segments(powers)});
}

}  // namespace

std::vector<Command> spectra_commands() {
  const Option channel_axis{"--channel-axis", "A",
                            "The axis of channels (default: the last that isn't time)"};
  const Option average{"--average", "mean|median",
                       "Over the segments; a median ignores glitches (default: mean)"};
  return {
      job_command({"psd",
                   "Power spectra, as scipy.signal.welch",
                   "h5crunch psd run.h5:/pressure --axis 0 --segment 4096 --sample-rate 48000 -o power.h5",
                   spectra_options() + Options{average},
                   {}},
                  psd_task),
      spectra_command({"spectrogram",
                       "The power spectrum of each segment",
                       "h5crunch spectrogram radio.h5:/iq --segment 1024 --overlap 0 -o waterfall.h5",
                       spectra_options(),
                       {}},
                      ops::make_spectrogram),
      spectra_command({"csd",
                       "Cross-spectral matrices, as scipy.signal.csd of all pairs of channels",
                       "h5crunch csd array.h5:/pressure --axis 0 --segment 128 --sample-rate 48000 -o csm.h5",
                       spectra_options() + Options{channel_axis},
                       {}},
                      ops::make_csd)};
}

}  // namespace crunch::app
