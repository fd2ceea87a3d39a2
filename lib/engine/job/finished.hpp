#pragma once

#include "engine/job/options.hpp"
#include "files/publishing/report.hpp"

// How --resume knows a result that needs no more work.
namespace crunch::job {

/// What a result that is appended to a file among its own inputs must record, beside its report. Appending
/// changes that file, so the job's digest will never come out the same again.
[[nodiscard]] h5::Attributes own_file_facts(const JobOptions& options, const Inputs& inputs,
                                            const std::vector<h5::ResultArray>& arrays);

/// The report of such a result, if this command made it and only our own appends have changed a file since.
/// It opens no input, since the result may have taken that one's place. Throws InputError if it did, and
/// can't be trusted.
[[nodiscard]] std::optional<output::Report> finished_in_own_file(const JobOptions& options);

/// The report of the output, if that is the result which `facts` describe. Throws InputError if it must be
/// computed again, because an input has changed or --verify has come, but --force is missing.
[[nodiscard]] std::optional<output::Report> finished_result(const JobOptions& options,
                                                            std::vector<h5::ResultArray> arrays,
                                                            const h5::Attributes& facts);

}  // namespace crunch::job
