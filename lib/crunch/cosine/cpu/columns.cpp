// A CPU takes a long line by the columns of detail/column_plan.hpp, so that it alone is in the cache. A row
// of the table is one pack of complex points. The join transposes squares of rows, and takes neighbouring q
// in each pack.

#include "crunch/cosine/cpu/runs.hpp"
#include "crunch/cosine/detail/join.hpp"
#include "crunch/cosine/detail/methods.hpp"
#include "crunch/fft/cpu/passes.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

/// The values of q that one pack of the join takes. The first group has the rows that are their own mirrors.
/// The others are runs, of which the last may overlap the one before.
template <class R>
struct JoinGroup {
  static constexpr int width = Pack<R>::width;

  int height;
  int number;

  [[nodiscard]] static int count(int height) { return 1 + ceil_div((height - 1) / 2, width); }
  [[nodiscard]] bool is_lone() const { return number == 0; }

  [[nodiscard]] int q(int i) const {
    if (is_lone()) return i > 0 && height % 2 == 0 ? height / 2 : 0;
    return std::min(number * width, (height - 1) / 2) - width + 1 + i;
  }
  [[nodiscard]] int mirror(int i) const { return is_lone() ? q(i) : height - q(i); }
};

/// Transposes the square of packs `from(i)` into `to(i)`. It writes the first one last.
template <class R, class From, class To>
CRUNCH_INLINE void transpose_points(const From& from, const To& to) {
  const auto transpose_part = [&](Pack<R> PackPoint<R>::* part) CRUNCH_INLINED {
    Pack<R> square[Pack<R>::width];
    CRUNCH_UNROLL
    for (int i = 0; i < Pack<R>::width; ++i) square[i] = from(i).*part;
    transpose(square);
    CRUNCH_UNROLL
    for (int i = Pack<R>::width - 1; i >= 0; --i) to(i).*part = square[i];
  };
  transpose_part(&PackPoint<R>::re);
  transpose_part(&PackPoint<R>::im);
}

/// The transform of one contiguous line.
template <class R>
struct LineByColumns {
  static constexpr int width = Pack<R>::width;
  static constexpr int columns = 2 * width;
  using Join = JoinLegs<R, columns, Pack<R>>;

  CosineOptions options;
  int height;
  MixedPlan<R> plan;
  /// For each group and column, a pack of real parts and one of imaginary parts.
  const R* twiddles;
  Slot<PackPoint<R>> points;

  /// Each half of the work asks for one of the lines that are needed next, so memory is busy throughout.
  void operator()(const Lanes& lanes, Scratch scratch, const R* in, R* out, Lookahead::Walk next_in,
                  Lookahead::Walk own_out) const {
    PackPoint<R>* const rows = scratch[points];
    const int groups = JoinGroup<R>::count(height);
    Lookahead ahead(options.is_transposed ? next_in : own_out, {rows, 0, 0});
    if (options.is_transposed) {
      for (int group = 0; group < groups; ++group) load_values({height, group}, in, rows, own_out);
      pack_fft(lanes, plan, rows, scratch, ahead);
      store_samples(rows, out);
    } else {
      load_samples(in, rows);
      pack_fft(lanes, plan, rows, scratch, ahead);
      for (int group = 0; group < groups; ++group) store_values({height, group}, rows, out, next_in);
    }
  }

  /// The even runs of the line are the upper rows, and the odd ones in reverse the lower rows.
  void load_samples(const R* x, PackPoint<R>* rows) const {
    const Pack<R> sign(options.is_sine ? R{-1} : R{1});
    for (int run = 0; run < height; ++run, x += columns) {
      const auto [even, odd] = load_pairs(x);
      if (run % 2 == 0) {
        rows[run / 2] = {even, sign * odd};
      } else {
        rows[height - 1 - run / 2] = backwards<R>({sign * odd, even});
      }
    }
  }

  void store_samples(const PackPoint<R>* rows, R* x) const {
    const Pack<R> sign(options.is_sine ? R{-1} : R{1});
    for (int run = 0; run < height; ++run, x += columns) {
      if (run % 2 == 0) {
        const auto [even, odd] = conj(rows[run / 2]);
        store_zipped<R>({even, sign * odd}, x);
      } else {
        const auto [odd, even] = backwards(conj(rows[height - 1 - run / 2]));
        store_zipped<R>({even, sign * odd}, x);
      }
    }
  }

  void store_values(JoinGroup<R> group, const PackPoint<R>* rows, R* y, Lookahead::Walk& ahead) const {
    MirrorPair<Pack<R>> pairs[width];
    transpose_points<R>([&](int i) CRUNCH_INLINED -> auto& { return rows[group.q(i)]; },
                        [&](int c) CRUNCH_INLINED -> auto& { return pairs[c].low; });
    transpose_points<R>([&](int i) CRUNCH_INLINED -> auto& { return rows[group.mirror(i)]; },
                        [&](int c) CRUNCH_INLINED -> auto& { return pairs[c].high; });
    Join join;
    join.from_rows([&](int c) CRUNCH_INLINED { return pairs[c]; }, twiddles_of(group, ahead));
    if (!group.is_lone()) {
      return for_each_leg(group, y, [&](int leg, R* low, R* high, int up) CRUNCH_INLINED {
        store_run(join.legs[leg].re, low, up);
        store_run(-join.legs[leg].im, high, -up);
      });
    }
    for (int leg = 0; leg < columns; ++leg) {
      for (const int i : {1, 0}) y[place(leg * height + group.q(i))] = join.legs[leg].re.values[i];
    }
    y[place(0)] *= static_cast<R>(options.first_scale);
  }

  void load_values(JoinGroup<R> group, const R* y, PackPoint<R>* rows, Lookahead::Walk& ahead) const {
    Join join;
    if (group.is_lone()) {
      for (int leg = 0, k = 0; leg < columns; ++leg, k += height) {
        join.legs[leg] = {Pack<R>(y[place(k + group.q(1))]), Pack<R>{}};
        join.legs[leg].re.values[0] = y[place(k)] * static_cast<R>(k == 0 ? options.first_scale : 1);
      }
    } else {
      for_each_leg(group, y, [&](int leg, const R* low, const R* high, int up) CRUNCH_INLINED {
        join.legs[leg] = {load_run(low, up), load_run(high, -up)};
      });
    }
    MirrorPair<Pack<R>> pairs[width];
    join.to_rows(
        group.is_lone(), [&](int c, const MirrorPair<Pack<R>>& pair) CRUNCH_INLINED { pairs[c] = pair; },
        twiddles_of(group, ahead));
    // A lone row is its own mirror, and must be written last.
    transpose_points<R>([&](int c) CRUNCH_INLINED -> auto& { return pairs[c].high; },
                        [&](int i) CRUNCH_INLINED -> auto& { return rows[group.mirror(i)]; });
    transpose_points<R>([&](int c) CRUNCH_INLINED -> auto& { return pairs[c].low; },
                        [&](int i) CRUNCH_INLINED -> auto& { return rows[group.q(i)]; });
  }

  /// Calls `body(leg, low, high, up)` with the places of y[k] and y[n - k], and the direction in which k
  /// grows.
  template <class Element, class Body>
  CRUNCH_INLINE void for_each_leg(JoinGroup<R> group, Element* y, const Body& body) const {
    const auto walk = [&](int up) CRUNCH_INLINED {
      Element* const low = y + place(group.q(0));
      Element* const high = y + place(options.length - group.q(0));
      const Index step = Index{up} * group.height;
      for (int leg = 0; leg < columns; ++leg) body(leg, low + leg * step, high - leg * step, up);
    };
    options.is_sine ? walk(-1) : walk(1);
  }

  /// A line has two packs for each twiddle.
  [[nodiscard]] CRUNCH_INLINE auto twiddles_of(JoinGroup<R> group, Lookahead::Walk& ahead) const {
    const R* const own = twiddles + Index{group.number} * columns * 2 * width;
    return [own, &ahead](int e) CRUNCH_INLINED {
      ahead.advance();
      ahead.advance();
      return PackPoint<R>{Pack<R>::load(own + 2 * e * width), Pack<R>::load(own + (2 * e + 1) * width)};
    };
  }

  [[nodiscard]] Index place(Index k) const { return options.is_sine ? options.length - 1 - k : k; }
};

/// Lines that lie side by side are moved several at once, and wait in scratch for their turn.
template <class R>
struct CosineColumns {
  static constexpr int max_lanes = 1;
  static constexpr int registers = 1;
  static constexpr int width = Pack<R>::width;

  CosineLines<R> lines;
  LineByColumns<R> transform;
  int together;
  Slot<R> waiting;

  [[nodiscard]] int teams_side_by_side() const { return ceil_div(lines.inner.value(), together); }
  /// One more pack keeps the lines in different sets of the cache.
  [[nodiscard]] Index pitch() const { return transform.options.length + width; }

  void operator()(const Lanes& lanes, Scratch scratch) const {
    const Index inner = lines.inner.value();
    const Index length = transform.options.length;
    const int first = lanes.team().rank % teams_side_by_side() * together;
    const Index start = lanes.team().rank / teams_side_by_side() * inner * length + first;
    if (inner == 1) {
      return transform(lanes, scratch, lines.in + start, lines.out + start,
                       {lines.in + start, length * Index{sizeof(R)}, pack_bytes},
                       {lines.out + start, 0, pack_bytes});
    }
    const int count = std::min(together, lines.inner.value() - first);
    R* const own = scratch[waiting];
    for (Index j = 0; j < length; j += width)
      transpose_block(lines.in + start + j * inner, inner, own + j, pitch(), width, count);
    for (int line = 0; line < count; ++line)
      transform(lanes, scratch, own + line * pitch(), own + line * pitch(), {own, 0, 0}, {own, 0, 0});
    for (Index j = 0; j < length; j += width)
      transpose_block(own + j, pitch(), lines.out + start + j * inner, inner, count, width);
  }

  static void transpose_block(const R* from, Index from_pitch, R* to, Index to_pitch, int rows, int columns) {
    Pack<R> square[width];
    CRUNCH_UNROLL
    for (int i = 0; i < width; ++i)
      square[i] = i < rows ? Pack<R>::load(from + i * from_pitch, columns) : Pack<R>{};
    transpose(square);
    CRUNCH_UNROLL
    for (int i = 0; i < width; ++i) {
      if (i < columns) square[i].store(to + i * to_pitch, rows);
    }
  }
};

template <class R>
std::vector<R> twiddles_by_group(const ColumnFactors& factors, double scale) {
  const std::vector<Complex<R>> by_column = join_twiddles<R>(factors, scale);
  const int height = factors.height();
  std::vector<R> table;
  for (JoinGroup<R> group{height, 0}; group.number < JoinGroup<R>::count(height); ++group.number) {
    for (int e = 0; e < factors.width; ++e) {
      for (const R Complex<R>::* part : {&Complex<R>::re, &Complex<R>::im}) {
        for (int i = 0; i < Pack<R>::width; ++i)
          table.push_back(by_column[e * factors.joins() + group.q(i)].*part);
      }
    }
  }
  return table;
}

}  // namespace

template <class R>
CosineLaunch<R> make_cpu_columns(const ExecutionSpace& tables_space, const CosineOptions& options,
                                 const ColumnFactors& factors, const Machine& machine) {
  const MixedTables<R> tables(tables_space, factors.radices);
  const MixedShape shape = mixed_shape({factors.radices, sizeof(PackPoint<R>)}, machine);
  const auto twiddles =
      upload(tables_space, "crunch::cosine::joins", twiddles_by_group<R>(factors, options.scale));
  return [=](const ExecutionSpace& space, const CosineLines<R>& lines) {
    ScratchLayout layout;
    layout.add<std::byte>(shape.scratch_bytes);
    CosineColumns<R> kernel{lines,
                            {options, factors.height(), tables.plan(shape), twiddles.data(),
                             layout.add<PackPoint<R>>(factors.height())},
                            1,
                            {}};
    if (lines.inner.value() > 1) {
      const Index room = (machine.scratch_bytes - layout.bytes()) / (kernel.pitch() * Index{sizeof(R)});
      kernel.together = static_cast<int>(std::clamp<Index>(room, 1, Pack<R>::width));
      kernel.waiting = layout.add<R>(kernel.together * kernel.pitch());
    }
    const Index teams = Index{lines.count / lines.inner.value()} * kernel.teams_side_by_side();
    launch_teams("crunch::cosine::columns", space, {teams, 1, layout.bytes()}, kernel);
  };
}

template CosineLaunch<float> make_cpu_columns(const ExecutionSpace&, const CosineOptions&,
                                              const ColumnFactors&, const Machine&);
template CosineLaunch<double> make_cpu_columns(const ExecutionSpace&, const CosineOptions&,
                                               const ColumnFactors&, const Machine&);

}  // namespace crunch::detail
