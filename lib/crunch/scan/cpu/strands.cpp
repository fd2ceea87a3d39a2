// The elements of a pack are strands. A team has several packs of them, whose steps don't wait for each
// other. It gathers a chunk of each strand into a tile that stays in the first cache, and takes that through
// one section after another.

#include "crunch/scan/detail/strands.hpp"

#include "crunch/scan/cpu/squares.hpp"
#include "crunch/scan/detail/forms.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

template <class R, class Form>
struct PackedStrands {
  static constexpr int max_lanes = 1;
  static constexpr int registers = 32;
  static constexpr int width = Doubles::width;
  static constexpr int packs = 4;
  static constexpr int strands = packs * width;
  static constexpr int chunk = RecursivePlan::granule;
  /// The packs whose states fit the registers together.
  static constexpr int abreast = Form::order == 2 ? packs : 1;
  using Row = double[strands];

  StrandSweep sweep;

  /// How the chunks of a pack's strands lie in an array.
  enum class Layout { side_by_side, in_rows, scattered };

  template <class Element>
  [[nodiscard]] Layout layout_of(const Strand<R>* own, Element* Strand<R>::* array, Steps Strand<R>::* steps,
                                 int first) const {
    for (int i = 0; i < width; ++i) {
      if (!(own[i].*steps).has_all(first, chunk)) return Layout::scattered;
    }
    if (sweep.lines.inner <= 2) return Layout::in_rows;
    for (int i = 1; i < width; ++i) {
      if (own[i].*array != own[0].*array + i) return Layout::scattered;
    }
    return Layout::side_by_side;
  }

  /// Calls `body(first time, row of the tile, step between rows, inner)` for each square of a chunk.
  template <class Body>
  CRUNCH_INLINE void for_each_square(int first, const Body& body) const {
    const int next = sweep.is_backward ? -1 : 1;
    for (int i = 0; i < chunk; i += width) {
      const int row = sweep.is_backward ? i + width - 1 : i;
      sweep.lines.inner == 1 ? body(next * (first + row), row, next, 1)
                             : body(next * (first + row), row, next, 2);
    }
  }

  /// Copies a chunk of the pack of strands at `own` into the columns of `tile` from `column` on.
  void gather(const Strand<R>* own, int first, Row* tile, int column) const {
    const Index stride = sweep.stride();
    const Layout layout = layout_of(own, &Strand<R>::x, &Strand<R>::stored, first);
    if (layout == Layout::in_rows) {
      for_each_square(first, [&](int offset, int row, int next, int inner) CRUNCH_INLINED {
        Square square;
        load_square<R>(square, inner, [&](int i) CRUNCH_INLINED { return own[i].x + offset * inner; });
        CRUNCH_UNROLL
        for (int i = 0; i < width; ++i) {
          square[i].store(&tile[row + i * next][column]);
          __builtin_prefetch(own[i].x + (offset + next * chunk) * inner + i % inner * width);
        }
      });
    } else if (layout == Layout::side_by_side) {
      const R* from = own->x + first * stride;
      for (int i = 0; i < chunk; ++i, from += stride) {
        Elements<R>::load(from).store(&tile[i][column]);
        __builtin_prefetch(from + chunk * stride, 0, 2);
      }
    } else {
      for (int s = 0; s < width; ++s) gather_one(own[s], first, tile, column + s);
    }
  }

  void gather_one(const Strand<R>& strand, int first, Row* tile, int column) const {
    const Index stride = sweep.stride();
    if (strand.stored.has_all(first, chunk)) {
      const R* from = strand.x + first * stride;
      for (int i = 0; i < chunk; i += width) {
        __builtin_prefetch(from + chunk * stride);
        CRUNCH_UNROLL
        for (int j = 0; j < width; ++j, from += stride) tile[i + j][column] = *from;
      }
    } else {
      for (int i = 0; i < chunk; ++i)
        tile[i][column] = strand.all.has(first + i) ? strand.sample(sweep, first + i) : 0;
    }
  }

  void scatter(const Strand<R>* own, int first, const Row* tile, int column) const {
    const Index stride = sweep.stride();
    const Layout layout = layout_of(own, &Strand<R>::y, &Strand<R>::wanted, first);
    if (layout == Layout::in_rows) {
      for_each_square(first, [&](int offset, int row, int next, int inner) CRUNCH_INLINED {
        Square square;
        CRUNCH_UNROLL
        for (int i = 0; i < width; ++i) {
          square[i] = Doubles::load(&tile[row + i * next][column]);
          __builtin_prefetch(own[i].y + (offset + next * chunk) * inner + i % inner * width, 1);
        }
        store_square<R>(square, inner, [&](int i) CRUNCH_INLINED { return own[i].y + offset * inner; });
      });
    } else if (layout == Layout::side_by_side) {
      R* to = own->y + first * stride;
      for (int i = 0; i < chunk; ++i, to += stride) {
        Elements<R>::store(Doubles::load(&tile[i][column]), to);
        __builtin_prefetch(to + chunk * stride, 1, 2);
      }
    } else {
      for (int s = 0; s < width; ++s) scatter_one(own[s], first, tile, column + s);
    }
  }

  void scatter_one(const Strand<R>& strand, int first, const Row* tile, int column) const {
    if (strand.y == nullptr) return;
    const Index stride = sweep.stride();
    R* to = strand.y + first * stride;
    if (strand.wanted.has_all(first, chunk)) {
      for (int i = 0; i < chunk; i += width) {
        __builtin_prefetch(to + chunk * stride, 1);
        CRUNCH_UNROLL
        for (int j = 0; j < width; ++j, to += stride) *to = static_cast<R>(tile[i + j][column]);
      }
    } else {
      for (int i = std::max(strand.wanted.begin - first, 0); i < std::min(strand.wanted.end - first, +chunk);
           ++i)
        to[i * stride] = static_cast<R>(tile[i][column]);
    }
  }

  /// Takes `abreast` packs from `column` on through one section.
  static void filter(const double* coefficients, Row* state, Row* tile, int count, int column) {
    Doubles c[Form::values];
    Doubles own[abreast][Form::order];
    CRUNCH_UNROLL
    for (int k = 0; k < Form::values; ++k) c[k] = Doubles(coefficients[k]);
    const auto for_each_state = [&](const auto& body) CRUNCH_INLINED {
      CRUNCH_UNROLL
      for (int i = 0; i < abreast * Form::order; ++i)
        body(own[i % abreast][i / abreast], &state[i / abreast][column + i % abreast * width]);
    };
    for_each_state([](Doubles& value, const double* from) CRUNCH_INLINED { value = Doubles::load(from); });
    for (int i = 0; i < count; ++i) {
      CRUNCH_UNROLL
      for (int p = 0; p < abreast; ++p) {
        double* const samples = &tile[i][column + p * width];
        Form::step(c, own[p], Doubles::load(samples)).store(samples);
      }
    }
    for_each_state([](const Doubles& value, double* to) CRUNCH_INLINED { value.store(to); });
  }

  void operator()(const Lanes& lanes, Scratch scratch) const {
    Row* const tile = scratch[Slot<Row>{}];
    Row* const state = tile + chunk;
    const Index number = Index{lanes.team().rank} * strands;
    const auto used = static_cast<int>(std::min<Index>(sweep.strands() - number, strands));
    Strand<R> own[strands];
    Steps all;
    for (int s = 0; s < used; ++s) {
      own[s] = {sweep, number + s};
      all = {std::min(all.begin, own[s].all.begin), std::max(all.end, own[s].all.end)};
    }
    std::fill_n(tile[0], (chunk + sweep.width()) * strands, 0.0);
    for (int first = all.begin; first < all.end; first += chunk) {
      for (int s = 0; s < used; ++s) {
        if (own[s].all.begin == first) own[s].start(sweep, state[0] + s, strands);
      }
      for (int s = 0; s < used; s += width) gather(own + s, first, tile, s);
      for (int section = 0; section < sweep.sections; ++section) {
        for (int s = 0; s < used; s += abreast * width)
          filter(sweep.coefficients + section * Form::values, state + section * Form::order, tile,
                 std::min(all.end - first, +chunk), s);
      }
      for (int s = 0; s < used && first >= 0 && sweep.y.count > 0; s += width)
        scatter(own + s, first, tile, s);
    }
    // Where states are wanted, all strands are equally long.
    for (int s = 0; s < used; ++s) own[s].finish(sweep, state[0] + s, strands);
  }
};

}  // namespace

void strands_on_cpu(const ExecutionSpace& space, const StrandSweep& sweep) {
  with_form(sweep.type, sweep.order, [&]<class R, class Form>(R /*zero*/, Form /*form*/) {
    using Kernel = PackedStrands<R, Form>;
    const int bytes = (Kernel::chunk + sweep.width()) * int{sizeof(typename Kernel::Row)};
    launch_teams("crunch::recursive::packs", space, {ceil_div(sweep.strands(), Kernel::strands), 1, bytes},
                 Kernel{sweep});
  });
}

}  // namespace crunch::detail
