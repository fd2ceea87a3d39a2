#include "engine/session/guarded_steps.hpp"

#include "base/sys/failure.hpp"
#include "engine/language/alignment.hpp"
#include "engine/ops/indexing/indices.hpp"

namespace crunch::session {

Error current_error(Error::Cause cause) {
  using enum Error::Cause;
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const language::Misaligned& error) {
    return {misaligned, sys::current_failure().what()};
  } catch (const ops::BadIndex& error) {
    return {Error::Cause::index, error.what()};
  } catch (const std::bad_alloc&) {
    return {memory, sys::current_failure().what()};
  } catch (...) {
    const sys::Failure failure = sys::current_failure();
    if (failure.code() == sys::ExitCode::bad_input) return {cause, failure.what()};
    return {failure.code() == sys::ExitCode::stopped ? stopped : system, failure.what()};
  }
}

}  // namespace crunch::session
