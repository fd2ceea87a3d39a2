#include "crunch/output/lock.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "crunch/core/error.hpp"

namespace crunch::output {

Lock::Lock(const std::string& output) : file_(path_for(output), O_RDWR | O_CREAT | O_NOFOLLOW) {
  // The file that we locked may be one that another run has just removed.
  if (file_.try_lock() &&
      file_.status().is_same_file(sys::status_of(file_.path()).value_or(sys::FileStatus{}))) {
    return;
  }
  throw InputError("another run is writing " + output + "; wait for it, or choose another output");
}

Lock::~Lock() { unlink(file_.path().c_str()); }

}  // namespace crunch::output
