#pragma once

#include "base/sys/stop.hpp"
#include "engine/session/session.hpp"
#include "engine/session/turn.hpp"

// How a Session runs a step: in its turn, and with an Error for whatever the engine throws.
namespace crunch::session {

/// The exception that is being handled, as a Session throws it. An InputError has `cause`.
[[nodiscard]] Error current_error(Error::Cause cause);

template <class Step>
auto in_turn(Error::Cause cause, const Step& step) try {
  const Turn turn;
  return step();
} catch (...) {
  throw current_error(cause);
}

template <class Step>
auto recording(const Step& step) {
  return in_turn(Error::Cause::unsupported, step);
}

template <class Step>
auto computing(const std::stop_token& stop, const Step& step) {
  return in_turn(Error::Cause::input, [&] {
    const sys::StopScope scope(stop);
    return step();
  });
}

}  // namespace crunch::session
