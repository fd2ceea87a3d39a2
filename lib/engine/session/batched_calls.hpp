#pragma once

#include "engine/session/loops.hpp"

namespace crunch::session {

/// Whether `batched_call` may know the call.
[[nodiscard]] bool has_batched_form(const Loops::Call& call);

/// Whether it is a filter or a spectrum with a batched form, whose other arrays may become settings of its
/// node.
[[nodiscard]] bool takes_coefficients(const Loops::Call& call);

/// The results of `call` for all the rounds of a loop, along a new first axis. `batches` has an entry for
/// each argument: its values in all rounds, or nothing if those are the same. `shape` is what the result will
/// have.
///
/// Throws InputError if the call has no such form.
[[nodiscard]] language::Object batched_call(language::Builder& builder, const Loops::Call& call,
                                            const std::vector<std::optional<language::Array>>& batches,
                                            const Shape& shape);

}  // namespace crunch::session
