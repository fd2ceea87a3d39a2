#pragma once

#include "crunch/fft/compiled/kernel_text.hpp"

namespace crunch::detail::compiled {

/// What all kernels have: a team's lines in memory and in scratch, and lanes that take the items of a stage.
class TeamWriter {
 public:
  /// `architecture` is as for `kernel_text`.
  TeamWriter(const Schedule& schedule, int architecture);

  [[nodiscard]] std::string text() const;

 protected:
  using Work = Item<Integer>;

  /// Calls `body(index)` for a lane's indices below `count`, in steps of `together` times the lanes.
  void for_each_round(int count, int together, const std::function<void(const Integer&)>& body);

  /// Calls `load(item)` for a lane's items of stage `number`, and `finish(item, legs)` with what that gave.
  /// It loads `together` items before it finishes the first.
  void for_each_item(int number, const std::function<Legs(const Work&)>& load,
                     const std::function<void(const Work&, const Legs&)>& finish);

  /// The first point of a line of the team. A team that is short of lines repeats its last one.
  [[nodiscard]] Pointer input(const Integer& line) const;

  /// Calls `body(first_bin)` unless the line is past the last one.
  void with_output(const Integer& line, const std::function<void(const Pointer&)>& body);

  /// Those of an item, among the digits of both parts of a four-step transform.
  [[nodiscard]] Digits<Integer> all_digits(const Work& item) const;

  [[nodiscard]] Pointer in_scratch(const Stage& stage, const Work& item, const Integer& leg, int copy = 0);
  [[nodiscard]] Legs from_scratch(const Stage& stage, const Work& item, int copy = 0);
  [[nodiscard]] Butterfly::Output to_scratch(const Stage& stage, const Work& item, int copy = 0);

  /// The one at that `offset` in Tables.
  [[nodiscard]] Pointer table(std::size_t offset);

  /// As those of a Direction.
  [[nodiscard]] Value enter(const Value& point) const { return {point.re, point.im * sign_}; }
  [[nodiscard]] Value leave(const Value& bin) const { return {bin.re * scale_, bin.im * (scale_ * sign_)}; }

  void read_ahead();

  [[nodiscard]] int last_stage() const { return static_cast<int>(schedule_.stages.size()) - 1; }

  const Schedule& schedule_;
  Ptx ptx_;
  /// Of a line in memory.
  Integer length_;

 private:
  [[nodiscard]] Number real_argument(std::size_t offset);
  [[nodiscard]] Integer existing(const Integer& line) const;
  /// Where the team's lines begin, in the array at that `offset` in DenseLines, if they are `line_step`
  /// apart.
  [[nodiscard]] Pointer own_lines(std::size_t offset, const Integer& line_step);

  int architecture_;
  /// For a part of a four-step transform, it counts within one matrix.
  Integer first_line_;
  Integer lines_;
  Integer in_line_step_;
  Integer out_line_step_;
  Pointer in_;
  Pointer out_;
  Number sign_;
  Number scale_;
};

/// The mixed and the four-step method.
[[nodiscard]] std::string transform_text(const Schedule& schedule, int architecture);

/// Bluestein's method.
[[nodiscard]] std::string convolution_text(const Schedule& schedule, int architecture);

}  // namespace crunch::detail::compiled
