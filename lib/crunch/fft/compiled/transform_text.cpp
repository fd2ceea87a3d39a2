#include "crunch/fft/compiled/team_writer.hpp"

namespace crunch::detail::compiled {
namespace {

class TransformWriter : public TeamWriter {
 public:
  using TeamWriter::TeamWriter;

  void write() {
    for (int number = 0; number <= last_stage(); ++number) {
      if (number > 0) ptx_.barrier();
      if (number == 1 && schedule_.reads_ahead_late) read_ahead();
      schedule_.stages[number].bin_pairs > 0 ? shared_prime(number) : whole_butterflies(number);
    }
  }

 private:
  void whole_butterflies(int number) {
    const Stage& stage = schedule_.stages[number];
    const auto load = [&](const Work& item) {
      return number > 0 ? from_scratch(stage, item) : from_memory(stage, item);
    };
    for_each_item(number, load, [&](const Work& item, const Legs& legs) {
      const auto forward = [&](const Butterfly::Output& output) {
        Butterfly(stage.passes)
            .forward(legs, all_digits(item), std::bind_front(&TransformWriter::turn, this), output);
      };
      if (number < last_stage()) return forward(to_scratch(stage, item));
      with_output(item.line, [&](const Pointer& line) { forward(to_memory(stage, item, line)); });
    });
  }

  /// Between the kernels of a four-step transform, values stay as they have entered.
  Legs from_memory(const Stage& stage, const Work& item) {
    const int step = schedule_.part == Part::columns ? schedule_.matrix_lines : 1;
    Legs legs(stage.radix);
    for (int leg = 0; leg < stage.radix; ++leg) {
      const Value point = (input(item.line) + (item.digits.point + leg * stage.left) * step).load();
      legs[leg] = schedule_.part == Part::rows ? point : enter(point);
    }
    return legs;
  }

  Butterfly::Output to_memory(const Stage& stage, const Work& item, const Pointer& line) {
    return [this, &stage, item, line](int k, const Value& bin) {
      (line + (item.digits.bin + k * stage.done) * schedule_.matrix_lines)
          .store(schedule_.part == Part::columns ? bin : leave(bin));
    };
  }

  /// What the store of the first part and the load of the second one do.
  Value turn(const Pass& pass, const Value& value, const Digits<Integer>& at) {
    const int bins = pass.done * pass.radix;
    const Integer column = at.point % Tables::fine_columns;
    // Either way, neighbouring lanes read neighbouring entries.
    const Pointer fine = schedule_.part == Part::columns
                             ? table(offsetof(Tables, fine)) + (at.bin * Tables::fine_columns + column)
                             : table(offsetof(Tables, fine_by_column)) + (column * bins + at.bin);
    const Pointer coarse =
        table(offsetof(Tables, coarse)) + (at.point / Tables::fine_columns * bins + at.bin);
    const Value twiddle = fine.load() * coarse.load();
    return enter(enter(value) * enter(twiddle));
  }

  /// The last stage, as a product of matrices. A lane takes `together` butterflies, and of each the bins
  /// k = part + i * parts and their mirrors. So each leg and each root that it loads serves several sums.
  void shared_prime(int number) {
    const Stage& stage = schedule_.stages[number];
    const int count = schedule_.butterflies(stage);
    const int groups = ceil_div(count, stage.together);
    const int parts = stage.lanes_per_butterfly();
    // Neighbouring lanes write neighbouring bins either way.
    const bool parts_first = stage.done * schedule_.point_bytes < sector_bytes;
    for_each_round(groups * parts, 1, [&](const Integer& unclamped) {
      const Integer index = min(unclamped, groups * parts - 1);
      const Integer group = parts_first ? index / parts : index % groups;
      const Integer part = parts_first ? index % parts : index / groups;
      std::vector<Work> items;
      for (int i = 0; i < stage.together; ++i) {
        items.push_back(schedule_.item(number, min(group + i * groups, count - 1)));
      }
      const std::vector<BinPair> sums = prime_sums(stage, items, part);
      for (int i = 0; i < stage.together; ++i) {
        // A repeated butterfly stores the same bins again.
        with_output(items[i].line, [&](const Pointer& line) {
          for (int pair = 0; pair < stage.bin_pairs; ++pair) {
            store_pair(stage, line + items[i].digits.bin, part + pair * parts,
                       sums[i * stage.bin_pairs + pair]);
          }
        });
      }
    });
  }

  /// Returns `bin_pairs` sums for each item.
  std::vector<BinPair> prime_sums(const Stage& stage, const std::vector<Work>& items, const Integer& part) {
    constexpr int unrolled = 4;
    const int packet = 16 / schedule_.point_bytes;
    const int parts = stage.lanes_per_butterfly();
    const Pointer roots = prime_roots(stage, packet) + part * packet;
    std::vector<BinPair> sums;
    for (const Work& item : items) {
      const BinPair start = BinPair::starting_with(in_scratch(stage, item, 0).load());
      for (int pair = 0; pair < stage.bin_pairs; ++pair) {
        sums.push_back({ptx_.variable(start.even), ptx_.variable(start.odd)});
      }
    }
    const auto add_legs = [&](std::vector<BinPair> totals, const Integer& first, int count) {
      for (Integer j = first; j.constant < first.constant + count; j = j + 1) {
        for (std::size_t i = 0; i < items.size(); ++i) {
          const Value low = in_scratch(stage, items[i], j).load();
          const Value high = in_scratch(stage, items[i], j * -1 + stage.radix).load();
          for (int pair = 0; pair < stage.bin_pairs; ++pair) {
            const Pointer row = roots + (j + -1) * (parts * stage.bin_pairs);
            BinPair& total = totals[i * stage.bin_pairs + pair];
            total =
                total.plus(low, high, (row + pair / packet * packet * parts).load_packet()[pair % packet]);
          }
        }
      }
      return totals;
    };
    const int trips = stage.radix / 2 / unrolled;
    ptx_.repeat(trips, [&](const Integer& trip) {
      const std::vector<BinPair> totals = add_legs(sums, trip * unrolled + 1, unrolled);
      for (std::size_t i = 0; i < sums.size(); ++i) {
        ptx_.assign(sums[i].even, totals[i].even);
        ptx_.assign(sums[i].odd, totals[i].odd);
      }
    });
    return add_legs(sums, trips * unrolled + 1, stage.radix / 2 % unrolled);
  }

  /// For each leg j from 1 on, the roots of all bins, as `[pair / packet][part][pair % packet]`.
  Pointer prime_roots(const Stage& stage, int packet) {
    return ptx_.table({stage.radix}, [&] {
      const int parts = stage.lanes_per_butterfly();
      std::vector<Complex<long double>> roots;
      for (Index j = 1; j <= stage.radix / 2; ++j) {
        for (int i = 0; i < parts * stage.bin_pairs; ++i) {
          const int pair = i / (packet * parts) * packet + i % packet;
          roots.push_back(root_of_unity(j * (i / packet % parts + pair * parts), stage.radix));
        }
      }
      return roots;
    });
  }

  void store_pair(const Stage& stage, const Pointer& first_bin, const Integer& k, const BinPair& sums) {
    ptx_.if_less(k, 1, [&] { first_bin.store(leave(sums.even)); });
    ptx_.if_less(0, k, [&] {
      ptx_.if_less(k, stage.radix / 2 + 1, [&] {
        (first_bin + k * stage.done).store(leave(sums.low()));
        (first_bin + (k * -1 + stage.radix) * stage.done).store(leave(sums.high()));
      });
    });
  }
};

}  // namespace

std::string transform_text(const Schedule& schedule, int architecture) {
  TransformWriter writer(schedule, architecture);
  writer.write();
  return writer.text();
}

}  // namespace crunch::detail::compiled
