#include "crunch/fft/compiled/team_writer.hpp"

namespace crunch::detail::compiled {
namespace {

/// Bluestein's method, as ChirpTables describes it. A lane takes the same butterfly of both convolutions, so
/// they share their twiddles.
class ConvolutionWriter : public TeamWriter {
 public:
  using TeamWriter::TeamWriter;

  void write() {
    begin();
    for (int number = 1; number < last_stage(); ++number) in_place(number, &ConvolutionWriter::forward);
    in_place(last_stage(), &ConvolutionWriter::filter);
    for (int number = last_stage() - 1; number > 0; --number) in_place(number, &ConvolutionWriter::backward);
    end();
  }

 private:
  Value chirp(const Integer& i) { return (table(offsetof(Tables, chirp)) + i).load(); }
  Value shift(const Integer& i) { return (table(offsetof(Tables, shift)) + i).load(); }

  void begin() {
    const Stage& stage = schedule_.stages[0];
    const auto load = [&](const Work& item) {
      Legs legs(stage.radix);
      for (int leg = 0; leg < stage.radix; ++leg) {
        const Integer i = item.digits.point + leg * stage.left;
        // Past the end the chirp is zero, and any point of the line will do.
        legs[leg] =
            enter((input(item.line) + (is_in_line(leg) ? i : min(i, length_ + -1))).load()) * chirp(i);
      }
      return legs;
    };
    for_each_item(0, load, [&](const Work& item, const Legs& even) {
      Butterfly(stage.passes).forward(even, item.digits, {}, to_scratch(stage, item, 0));
      Legs odd(stage.radix);
      for (int leg = 0; leg < stage.radix; ++leg)
        odd[leg] = even[leg] * shift(item.digits.point + leg * stage.left);
      Butterfly(stage.passes).forward(odd, item.digits, {}, to_scratch(stage, item, 1));
    });
  }

  /// Calls `step` for both convolutions, after a barrier.
  void in_place(int number, void (ConvolutionWriter::*step)(const Stage&, const Work&, int)) {
    ptx_.barrier();
    for_each_item(number, loads_nothing, [&](const Work& item, const Legs&) {
      for (int copy = 0; copy < 2; ++copy) (this->*step)(schedule_.stages[number], item, copy);
    });
  }

  void forward(const Stage& stage, const Work& item, int copy) {
    Butterfly(stage.passes)
        .forward(from_scratch(stage, item, copy), item.digits, {}, to_scratch(stage, item, copy));
  }

  /// The last stage forward, the filter, and the first stage back.
  void filter(const Stage& stage, const Work& item, int copy) {
    const Pointer response = table(offsetof(Tables, filters)) + copy * schedule_.length;
    Legs bins(stage.radix);
    Butterfly(stage.passes)
        .forward(from_scratch(stage, item, copy), item.digits, {}, [&](int k, const Value& bin) {
          bins[k] = conj(bin * (response + item.digits.bin + k * stage.done).load());
        });
    store_backward(stage, item, copy, bins);
  }

  void backward(const Stage& stage, const Work& item, int copy) {
    store_backward(stage, item, copy, from_scratch(stage, item, copy));
  }

  void store_backward(const Stage& stage, const Work& item, int copy, const Legs& bins) {
    const Legs points = Butterfly(stage.passes).backward(bins, item.digits);
    for (int leg = 0; leg < stage.radix; ++leg) in_scratch(stage, item, leg, copy).store(points[leg]);
  }

  void end() {
    const Stage& stage = schedule_.stages[0];
    ptx_.barrier();
    for_each_item(0, loads_nothing, [&](const Work& item, const Legs&) {
      with_output(item.line, [&](const Pointer& line) {
        const Legs even = Butterfly(stage.passes).backward(from_scratch(stage, item, 0), item.digits);
        const Legs odd = Butterfly(stage.passes).backward(from_scratch(stage, item, 1), item.digits);
        Legs bins(stage.radix);
        for (int leg = 0; leg < stage.radix; ++leg) {
          const Integer k = item.digits.point + leg * stage.left;
          bins[leg] = leave(conj(mul_add(odd[leg], shift(k), even[leg])) * chirp(k));
        }
        for (int leg = 0; leg < stage.radix; ++leg) {
          const Integer k = item.digits.point + leg * stage.left;
          const auto store = [&] { (line + k).store(bins[leg]); };
          is_in_line(leg) ? store() : ptx_.if_less(k, length_, store);
        }
      });
    });
  }

  static Legs loads_nothing(const Work& /*item*/) { return {}; }

  /// Whether that leg of the first stage lies within every line that the kernel serves.
  [[nodiscard]] bool is_in_line(int leg) const { return 2 * (leg + 1) <= schedule_.stages[0].radix; }
};

}  // namespace

std::string convolution_text(const Schedule& schedule, int architecture) {
  ConvolutionWriter writer(schedule, architecture);
  writer.write();
  return writer.text();
}

}  // namespace crunch::detail::compiled
