#include "crunch/fft/compiled/kernel_text.hpp"

#include "crunch/fft/compiled/team_writer.hpp"

namespace crunch::detail::compiled {
namespace {

int lead_for(const Schedule& schedule) {
  // A third of an H100's. The cache drops what is asked for much earlier.
  constexpr int later_multiprocessors = 44;
  const int later_lines =
      schedule.reads_ahead_late ? later_multiprocessors * schedule.teams * schedule.lines : 0;
  return (1 << 20) / schedule.point_bytes + later_lines * schedule.length;
}

}  // namespace

Arguments::Arguments(const Schedule& schedule, const DenseLines& lines, double sign, double scale,
                     const Tables& tables)
    : lines(lines),
      sign{sign, static_cast<float>(sign)},
      scale{scale, static_cast<float>(scale)},
      tables(tables),
      lead(lead_for(schedule) + lines.length) {
  // A request must end within the input, though it is rounded up, and is that of a full team.
  const int last_lines = lead / lines.length + schedule.lines + 3;
  reading_teams = static_cast<int>(schedule.teams_for(std::max(0, lines.count - last_lines)));
}

std::string kernel_text(const Schedule& schedule, int architecture) {
  return schedule.copies > 1 ? convolution_text(schedule, architecture)
                             : transform_text(schedule, architecture);
}

}  // namespace crunch::detail::compiled
