// A thread takes a block, and a few of its columns at a time. Those stay in the first cache while the
// reflectors pass by from the second.

#include "crunch/tall/detail/sweep.hpp"

#include "crunch/tall/detail/reflection.hpp"
#include "crunch/team/cpu/pack.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::tall {
namespace {

template <class T>
class CachedColumns {
 public:
  static constexpr int width = 4;

  [[nodiscard]] static int bytes(int pitch) { return width * spacing_for(pitch) * int{sizeof(T)}; }

  CachedColumns(T* data, const Sweep<T>& sweep, const Block<T>& block, int first)
      : data_(data),
        pitch_(sweep.pitch()),
        spacing_(spacing_for(pitch_)),
        vectors_(block.vectors),
        taus_(block.taus),
        first_(first),
        count_(std::min(sweep.columns - first, width)) {}

  void load(const Window<T>& from) const {
    for (int c = 0; c < width; ++c) std::fill(column(c) + (c < count_ ? from.end : 0), column(c + 1), T{});
    for_each_element(from, [](T& held, const T& element) { held = element; });
  }

  void store(const Window<T>& to) const {
    for_each_element(to, [](const T& held, T& element) { element = held; });
  }

  void set_to_identity() const {
    std::fill(column(0), column(width), T{});
    for (int c = 0; c < count_; ++c) column(c)[first_ + c] = scalar_cast<T>(R{1});
  }

  /// Multiplies the columns from `first` on by the stored reflectors from `begin` to before `end`, or by the
  /// adjoint of that product.
  void reflect(int begin, int end, bool is_adjoint, int first = 0) const {
    if (begin == end) return;
    if (count_ - first == 1) return reflect_columns<1>(begin, end, is_adjoint, column(first));
    if (count_ - first == 2) return reflect_columns<2>(begin, end, is_adjoint, column(first));
    if (count_ - first == 3) return reflect_columns<3>(begin, end, is_adjoint, column(first));
    if (count_ - first == 4) return reflect_columns<4>(begin, end, is_adjoint, column(first));
  }

  /// After all earlier reflectors: makes and stores those of these columns, which become those of R.
  void factor() const {
    for (int c = 0; c < count_; ++c) {
      make_reflector(c);
      reflect(first_ + c, first_ + c + 1, true, c + 1);
    }
  }

 private:
  using R = Real<T>;
  using Reals = Pack<R>;
  /// The elements of a pack.
  static constexpr int step = pack_bytes / sizeof(T);

  /// Whole packs, and one more, so that the columns don't compete for the same sets of the cache.
  [[nodiscard]] static int spacing_for(int pitch) { return round_up(pitch, step) + step; }

  [[nodiscard]] T* column(int c) const { return data_ + c * spacing_; }
  [[nodiscard]] static R* reals(T* elements) { return reinterpret_cast<R*>(elements); }

  /// Each element of `pack` changes places with the one that is `Distance` away.
  template <int Distance, int... I>
  [[nodiscard]] CRUNCH_INLINE static Reals exchanged(Reals pack,
                                                     std::integer_sequence<int, I...> /*unused*/) {
    return Reals::of(__builtin_shufflevector(pack.values, pack.values, (I ^ Distance)...));
  }

  template <int Half = Reals::width / 2>
  [[nodiscard]] CRUNCH_INLINE static R total(Reals pack) {
    if constexpr (Half == 0) {
      return pack.values[0];
    } else {
      return total<Half / 2>(pack + exchanged<Half>(pack, std::make_integer_sequence<int, Reals::width>{}));
    }
  }

  /// The complex numbers of `pack`, times i.
  [[nodiscard]] static Reals turned(Reals pack) {
    Reals signs;
    CRUNCH_UNROLL
    for (int i = 0; i < Reals::width; ++i) signs.values[i] = i % 2 == 0 ? -1 : 1;
    return swap_pairs(pack) * signs;
  }

  template <class Body>
  void for_each_element(const Window<T>& window, const Body& body) const {
    T* row = window.data + first_ * window.column_stride;
    for (int i = window.begin; i < window.end; ++i, row += window.row_stride) {
      CRUNCH_UNROLL
      for (int c = 0; c < width; ++c) {
        if (c < count_) body(column(c)[i], row[c * window.column_stride]);
      }
    }
  }

  /// Calls `body(i, pack_of)` for each pack of rows from the one with row `first` on. It begins with row i,
  /// and `pack_of(j)` is that of vector j.
  template <class Body>
  CRUNCH_INLINE void for_each_pack(int first, const Body& body) const {
    T* const vectors = vectors_;
    const Index pitch = pitch_;
    int i = first / step * step;
    for (; i + step <= pitch; i += step)
      body(i, [&](int j) CRUNCH_INLINED { return Reals::load(reals(vectors + j * pitch + i)); });
    const auto rest = static_cast<int>(pitch - i) * Reals::width / step;
    if (rest > 0)
      body(i, [&](int j) CRUNCH_INLINED { return Reals::load(reals(vectors + j * pitch + i), rest); });
  }

  /// `y -= τ v (vᴴ y)` for each reflector. One pass over `y` subtracts a vector and takes the products with
  /// the next. The real part of a complex inner product is that of the reals, and the imaginary part is the
  /// same with i v.
  template <int Count>
  void reflect_columns(int begin, int end, bool is_adjoint, T* y) const {
    const Index spacing = spacing_;
    Complex<R> amounts[Count]{};
    const auto pass = [&](auto subtracts, auto measures, int last, int next) CRUNCH_INLINED {
      Complex<Reals> sums[Count]{};
      for_each_pack(std::min(last, next), [&](int i, const auto& pack_of) CRUNCH_INLINED {
        const Reals u = pack_of(last);
        const Reals v = pack_of(next);
        CRUNCH_UNROLL
        for (int c = 0; c < Count; ++c) {
          R* const place = reals(y + c * spacing + i);
          Reals held = Reals::load(place);
          if (subtracts) held = mul_sub(u, Reals(amounts[c].re), held);
          if (subtracts && is_complex<T>) held = mul_sub(turned(u), Reals(amounts[c].im), held);
          if (subtracts) held.store(place);
          if (measures) sums[c].re = mul_add(v, held, sums[c].re);
          if (measures && is_complex<T>) sums[c].im = mul_add(turned(v), held, sums[c].im);
        }
      });
      if (!measures) return;
      const T tau = is_adjoint ? conj(taus_[next]) : taus_[next];
      CRUNCH_UNROLL
      for (int c = 0; c < Count; ++c) {
        const Complex<R> product{total(sums[c].re), is_complex<T> ? total(sums[c].im) : 0};
        amounts[c] = scalar_cast<Complex<R>>(tau * scalar_cast<T>(product));
      }
    };
    const int direction = is_adjoint ? 1 : -1;
    int j = is_adjoint ? begin : end - 1;
    pass(std::false_type{}, std::true_type{}, j, j);
    for (int left = end - begin - 1; left > 0; --left, j += direction)
      pass(std::true_type{}, std::true_type{}, j, j + direction);
    pass(std::true_type{}, std::false_type{}, j, j);
  }

  [[nodiscard]] ColumnSums<T> measure(int j, const T& pivot) const {
    Reals squares(0);
    Reals magnitudes(0);
    for_each_pack(j, [&](int /*i*/, const auto& pack_of) CRUNCH_INLINED {
      const Reals v = pack_of(j);
      squares = mul_add(v, v, squares);
      magnitudes = magnitudes + Reals::of(v.values < 0 ? -v.values : v.values);
    });
    return {pivot, total(squares), total(magnitudes)};
  }

  void scale(int j, const T& factor) const {
    const auto parts = scalar_cast<Complex<R>>(factor);
    T* const vector = vectors_ + j * pitch_;
    const int pitch = pitch_;
    for_each_pack(j, [&](int i, const auto& pack_of) CRUNCH_INLINED {
      Reals scaled = pack_of(j) * Reals(parts.re);
      if constexpr (is_complex<T>) scaled = mul_add(turned(pack_of(j)), Reals(parts.im), scaled);
      scaled.store(reals(vector + i), std::min(pitch - i, step) * Reals::width / step);
    });
  }

  void make_reflector(int c) const {
    const int j = first_ + c;
    T* const x = column(c);
    T* const v = vectors_ + j * pitch_;
    std::fill_n(v, j + 1, T{});
    std::copy(x + j + 1, x + pitch_, v + j + 1);
    ColumnSums<T> sums = measure(j, x[j]);
    const bool has_tail = sums.magnitudes != 0;
    const R unit = sums.unit();
    if (unit != 1) {
      scale(j, scalar_cast<T>(1 / unit));
      sums = measure(j, x[j] * (1 / unit));
    }
    const Reflection<T> reflection(sums, has_tail);
    scale(j, reflection.scale);
    v[j] = scalar_cast<T>(R{1});
    taus_[j] = reflection.tau;
    x[j] = scalar_cast<T>(reflection.beta * unit);
    std::fill(x + j + 1, x + pitch_, T{});
  }

  T* data_;
  int pitch_;
  int spacing_;
  T* vectors_;
  T* taus_;
  int first_;
  int count_;
};

template <class T>
struct SweepBlock {
  static constexpr int max_lanes = 1;

  Sweep<T> sweep;

  void operator()(const Lanes& lanes, Scratch scratch) const {
    const Block<T> block = sweep.block(lanes.team().rank);
    for (int first = 0; first < sweep.columns; first += CachedColumns<T>::width) {
      const CachedColumns<T> held(scratch[Slot<T>{}], sweep, block, first);
      if (sweep.task == Task::expand) {
        expand(held, block, first);
      } else {
        reduce(held, block, first);
      }
    }
  }

  void reduce(const CachedColumns<T>& held, const Block<T>& block, int first) const {
    const bool factors = sweep.task == Task::factor;
    held.load(block.is_head ? Window<T>{} : block.tall);
    held.reflect(0, factors ? first : sweep.reflectors(), true);
    if (factors) held.factor();
    if (block.is_head) held.load(block.tall);
    held.store(block.top);
  }

  void expand(const CachedColumns<T>& held, const Block<T>& block, int first) const {
    int count = sweep.reflectors();
    if (sweep.starts_as_identity()) {
      held.set_to_identity();
      count = std::min(count, first + CachedColumns<T>::width);
    } else {
      held.load(block.top);
    }
    held.reflect(0, count, false);
    held.store(block.tall);
  }
};

}  // namespace

template <class T>
void sweep_on_cpu(const ExecutionSpace& space, const Sweep<T>& sweep) {
  launch_teams("crunch::householder", space, {sweep.batch.count, 1, CachedColumns<T>::bytes(sweep.pitch())},
               SweepBlock<T>{sweep});
}

template void sweep_on_cpu(const ExecutionSpace&, const Sweep<f32>&);
template void sweep_on_cpu(const ExecutionSpace&, const Sweep<f64>&);
template void sweep_on_cpu(const ExecutionSpace&, const Sweep<c64>&);
template void sweep_on_cpu(const ExecutionSpace&, const Sweep<c128>&);

}  // namespace crunch::tall
