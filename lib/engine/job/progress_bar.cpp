#include "engine/job/progress_bar.hpp"

#include <fmt/core.h>
#include <unistd.h>

namespace crunch::job {

constexpr const char* clear_line = "\r\x1b[K";

ProgressBar::ProgressBar(bool wanted, Index bytes)
    : enabled_(wanted && isatty(STDERR_FILENO) != 0), bytes_(static_cast<double>(bytes)) {}

ProgressBar::~ProgressBar() {
  if (shown_) std::fputs(clear_line, stderr);
}

void ProgressBar::show(double fraction) {
  const double seconds = clock_.seconds();
  if (!enabled_ || seconds < next_seconds_) return;
  next_seconds_ = seconds + 0.2;
  shown_ = true;
  constexpr int width = 30;
  const auto left = static_cast<Index>(std::ceil(seconds / fraction - seconds));
  fmt::print(stderr, "{}[{:<{}}] {:3.0f}%  {:.0f} MB/s  {}:{:02} left", clear_line,
             std::string(static_cast<std::size_t>(fraction * width), '#'), width, 100 * fraction,
             fraction * bytes_ / seconds / 1e6, left / 60, left % 60);
}

}  // namespace crunch::job
