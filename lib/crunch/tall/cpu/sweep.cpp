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

  /// Multiplies the columns from `first` on by the stored reflector `j`, or by its adjoint.
  void reflect(int j, bool is_adjoint, int first = 0) const {
    const T tau = is_adjoint ? conj(taus_[j]) : taus_[j];
    if (count_ - first == 1) return reflect_columns<1>(j, tau, first);
    if (count_ - first == 2) return reflect_columns<2>(j, tau, first);
    if (count_ - first == 3) return reflect_columns<3>(j, tau, first);
    if (count_ - first == 4) return reflect_columns<4>(j, tau, first);
  }

  /// After all earlier reflectors: makes and stores those of these columns, which become those of R.
  void factor() const {
    for (int c = 0; c < count_; ++c) {
      make_reflector(c);
      reflect(first_ + c, true, c + 1);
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

  [[nodiscard]] static R total(Reals pack) {
    for (int half = Reals::width / 2; half > 0; half /= 2) {
      for (int i = 0; i < half; ++i) pack.values[i] += pack.values[i + half];
    }
    return pack.values[0];
  }

  /// The complex numbers of `pack`, times i.
  [[nodiscard]] static Reals turned(Reals pack) {
    Reals signs;
    for (int i = 0; i < Reals::width; ++i) signs.values[i] = i % 2 == 0 ? -1 : 1;
    return swap_pairs(pack) * signs;
  }

  template <class Body>
  void for_each_element(const Window<T>& window, const Body& body) const {
    for (int i = window.begin; i < window.end; ++i) {
      for (int c = 0; c < count_; ++c) body(column(c)[i], window(i, first_ + c));
    }
  }

  /// Calls `body(i, v)` for the packs of vector `j` that aren't zero, each of which begins with row i.
  template <class Body>
  CRUNCH_INLINE void for_each_pack(int j, const Body& body) const {
    T* const vector = vectors_ + j * pitch_;
    const int pitch = pitch_;
    int i = j / step * step;
    for (; i + step <= pitch; i += step) body(i, Reals::load(reals(vector + i)));
    if (i < pitch) body(i, Reals::load(reals(vector + i), (pitch - i) * Reals::width / step));
  }

  /// `y -= τ v (vᴴ y)`. The real part of a complex inner product is that of the reals, and the imaginary part
  /// is the same with i v.
  template <int Count>
  void reflect_columns(int j, const T& tau, int first) const {
    T* const y = column(first);
    const Index spacing = spacing_;
    Complex<Reals> sums[Count]{};
    for_each_pack(j, [&](int i, Reals v) CRUNCH_INLINED {
      CRUNCH_UNROLL
      for (int c = 0; c < Count; ++c) {
        const Reals held = Reals::load(reals(y + c * spacing + i));
        sums[c].re = mul_add(v, held, sums[c].re);
        if constexpr (is_complex<T>) sums[c].im = mul_add(turned(v), held, sums[c].im);
      }
    });
    Complex<R> amounts[Count];
    CRUNCH_UNROLL
    for (int c = 0; c < Count; ++c) {
      const Complex<R> product{total(sums[c].re), is_complex<T> ? total(sums[c].im) : 0};
      amounts[c] = scalar_cast<Complex<R>>(tau * scalar_cast<T>(product));
    }
    for_each_pack(j, [&](int i, Reals v) CRUNCH_INLINED {
      CRUNCH_UNROLL
      for (int c = 0; c < Count; ++c) {
        Reals held = mul_sub(v, Reals(amounts[c].re), Reals::load(reals(y + c * spacing + i)));
        if constexpr (is_complex<T>) held = mul_sub(turned(v), Reals(amounts[c].im), held);
        held.store(reals(y + c * spacing + i));
      }
    });
  }

  [[nodiscard]] ColumnSums<T> measure(int j, const T& pivot) const {
    Reals squares(0);
    Reals magnitudes(0);
    for_each_pack(j, [&](int /*i*/, Reals v) CRUNCH_INLINED {
      squares = mul_add(v, v, squares);
      magnitudes = magnitudes + Reals::of(v.values < 0 ? -v.values : v.values);
    });
    return {pivot, total(squares), total(magnitudes)};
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
      for (int i = j + 1; i < pitch_; ++i) v[i] = v[i] * (1 / unit);
      sums = measure(j, x[j] * (1 / unit));
    }
    const Reflection<T> reflection(sums, has_tail);
    for (int i = j + 1, end = pitch_; i < end; ++i) v[i] = v[i] * reflection.scale;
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
    for (int j = 0; j < (factors ? first : sweep.reflectors()); ++j) held.reflect(j, true);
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
    for (int j = count - 1; j >= 0; --j) held.reflect(j, false);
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
