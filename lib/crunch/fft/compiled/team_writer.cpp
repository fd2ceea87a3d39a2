#include "crunch/fft/compiled/team_writer.hpp"

namespace crunch::detail::compiled {
namespace {

constexpr int hopper = 90;
constexpr int oldest_architecture = 60;

}  // namespace

TeamWriter::TeamWriter(const Schedule& schedule, int architecture)
    : schedule_(schedule),
      ptx_(schedule.point_bytes),
      length_(schedule.copies > 1 ? ptx_.integer_argument(offsetof(Arguments, lines.length))
                                  : schedule.length),
      architecture_(architecture >= hopper ? hopper : oldest_architecture),
      first_line_((schedule.part == Part::whole ? ptx_.team() : ptx_.team() % schedule.matrix_teams()) *
                  schedule.lines),
      lines_(min(first_line_ * -1 + (schedule.part == Part::whole
                                         ? ptx_.integer_argument(offsetof(Arguments, lines.count))
                                         : schedule.matrix_lines),
                 schedule.lines)),
      in_line_step_(schedule.part == Part::columns ? 1 : length_),
      out_line_step_(schedule.part == Part::whole ? length_ : 1),
      in_(own_lines(offsetof(DenseLines, in), in_line_step_)),
      out_(own_lines(offsetof(DenseLines, out), out_line_step_)),
      sign_(real_argument(offsetof(Arguments, sign))),
      scale_(real_argument(offsetof(Arguments, scale))) {
  if (!schedule.reads_ahead_late) read_ahead();
}

std::string TeamWriter::text() const {
  return ptx_.text({kernel_name, sizeof(Arguments), schedule_.lanes, schedule_.teams, architecture_});
}

void TeamWriter::for_each_round(int count, int together, const std::function<void(const Integer&)>& body) {
  const int step = together * schedule_.lanes;
  const Integer lane = ptx_.lane(schedule_.lanes);
  ptx_.repeat(ceil_div(count, step), [&](const Integer& round) {
    const Integer index = lane + round * step;
    ptx_.if_less(index, count, [&] { body(index); });
  });
}

void TeamWriter::for_each_item(int number, const std::function<Legs(const Work&)>& load,
                               const std::function<void(const Work&, const Legs&)>& finish) {
  const Stage& stage = schedule_.stages[number];
  const int count = schedule_.butterflies(stage);
  // An item past the end repeats the last one, unless another lane may be writing that.
  const bool is_in_place = number > 0 && number < last_stage();
  for_each_round(count, stage.together, [&](const Integer& first) {
    std::vector<std::pair<Work, std::optional<Legs>>> held;
    for (int i = 0; i < stage.together; ++i) {
      const Integer index = first + i * schedule_.lanes;
      const Work item = schedule_.item(number, min(index, count - 1));
      const bool waits = is_in_place && i > 0 && index.bound() >= count;
      held.emplace_back(item, waits ? std::nullopt : std::optional(load(item)));
    }
    for (int i = 0; i < stage.together; ++i) {
      const auto rest = [&] {
        finish(held[i].first, held[i].second ? *held[i].second : load(held[i].first));
      };
      i == 0 ? rest() : ptx_.if_less(first + i * schedule_.lanes, count, rest);
    }
  });
}

Pointer TeamWriter::input(const Integer& line) const { return in_ + existing(line) * in_line_step_; }

void TeamWriter::with_output(const Integer& line, const std::function<void(const Pointer&)>& body) {
  ptx_.if_less(line, schedule_.lines > 1 ? lines_ : 1, [&] { body(out_ + line * out_line_step_); });
}

Digits<Integer> TeamWriter::all_digits(const Work& item) const {
  if (schedule_.part == Part::whole) return item.digits;
  const auto [bin, point] = item.digits;
  const Integer line = first_line_ + existing(item.line);
  if (schedule_.part == Part::columns) return {bin, point * schedule_.matrix_lines + line};
  return {bin * schedule_.matrix_lines + line, point};
}

Pointer TeamWriter::in_scratch(const Stage& stage, const Work& item, const Integer& leg, int copy) {
  return ptx_.scratch() + item.place + leg * stage.stride + copy * schedule_.lines * schedule_.line_pitch;
}

Legs TeamWriter::from_scratch(const Stage& stage, const Work& item, int copy) {
  Legs legs(stage.radix);
  for (int leg = 0; leg < stage.radix; ++leg) legs[leg] = in_scratch(stage, item, leg, copy).load();
  return legs;
}

Butterfly::Output TeamWriter::to_scratch(const Stage& stage, const Work& item, int copy) {
  return [this, &stage, item, copy](int leg, const Value& value) {
    in_scratch(stage, item, leg, copy).store(value);
  };
}

Pointer TeamWriter::table(std::size_t offset) {
  return ptx_.pointer_argument(offsetof(Arguments, tables) + offset, Pointer::Space::read_only);
}

Number TeamWriter::real_argument(std::size_t offset) {
  const bool is_single = schedule_.point_bytes == sizeof(c64);
  return ptx_.real_argument(
      offset + (is_single ? offsetof(Arguments::Real, as_float) : offsetof(Arguments::Real, as_double)));
}

Integer TeamWriter::existing(const Integer& line) const {
  return schedule_.lines > 1 ? min(line, lines_ + -1) : 0;
}

Pointer TeamWriter::own_lines(std::size_t offset, const Integer& line_step) {
  Pointer array = ptx_.pointer_argument(offsetof(Arguments, lines) + offset, Pointer::Space::global);
  if (schedule_.part != Part::whole) {
    array = ptx_.advanced(array, ptx_.team() / schedule_.matrix_teams(),
                          schedule_.length * schedule_.matrix_lines);
  }
  return ptx_.advanced(array, first_line_, line_step);
}

/// Whichever way their lines lie, the teams ask for successive pieces of the input.
void TeamWriter::read_ahead() {
  if (architecture_ != hopper) return;
  ptx_.if_less(ptx_.lane(schedule_.lanes), 1, [&] {
    ptx_.if_less(ptx_.team(), ptx_.integer_argument(offsetof(Arguments, reading_teams)), [&] {
      ptx_.read_ahead(
          own_lines(offsetof(DenseLines, in), length_) + ptx_.integer_argument(offsetof(Arguments, lead)),
          length_ * (schedule_.lines * schedule_.point_bytes));
    });
  });
}

}  // namespace crunch::detail::compiled
