#pragma once

#include "crunch/ops/recording.hpp"

namespace crunch::ops {

[[nodiscard]] std::unique_ptr<stream::Operation> make_psd(const SpectraRequest& request,
                                                          stream::Inputs& inputs);
[[nodiscard]] std::unique_ptr<stream::Operation> make_spectrogram(const SpectraRequest& request,
                                                                  stream::Inputs& inputs);
[[nodiscard]] std::unique_ptr<stream::Operation> make_csd(const SpectraRequest& request,
                                                          stream::Inputs& inputs);

}  // namespace crunch::ops
