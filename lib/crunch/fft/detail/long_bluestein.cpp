// Bluestein's algorithm for n points is a circular convolution of M >= 2n points:
//
//     X = chirp * ((chirp * x) (*) conj(chirp)),   with chirp[j] = exp(-i pi j^2 / n)
//
// With M = k h and w the M-th root of unity, one pass of radix k splits it into k convolutions of h points:
//
//     row r, point j = w^(r j) * (sum over m of  w_k^(r m) a[j + m h])
//
// The same pass in reverse joins them. Half of the points that the split reads are padding, and half of those
// that the join gives are not wanted.

#include "crunch/fft/detail/column_run.hpp"
#include "crunch/fft/detail/convolution.hpp"
#include "crunch/fft/detail/methods.hpp"
#include "crunch/fft/detail/pointwise.hpp"
#include "crunch/fft/detail/tables/gain.hpp"
#include "crunch/fft/detail/tables/host_tables.hpp"
#include "crunch/fft/detail/team/butterfly.hpp"

namespace crunch::detail {
namespace {

constexpr int fine_columns = 16;

template <class R>
struct FillLongChirp {
  Index length;
  Roots::Lookup root;
  Complex<R>* chirp;

  CRUNCH_INLINE void operator()(const Offsets<1>& at) const {
    chirp[at[0]] = at[0] < length ? scalar_cast<Complex<R>>(root(chirp_power(at[0], length))) : Complex<R>{};
  }
};

/// The pass between lines of `length` and their `K` rows. A lane takes the same ColumnRun of every row.
template <class R, int K>
struct RowPass {
  using Run = ColumnRun<R>;
  using Value = typename Run::Value;

  static constexpr int registers = 16 + 16 * sizeof(R);
  /// The legs that aren't all padding.
  static constexpr int filled = (K + 1) / 2;

  int length;
  int row_length;
  /// With zeros after it, to the end of the filled legs.
  const Complex<R>* chirp;
  /// w^(r j) is `fine[r][j % fine_columns] * coarse[j / fine_columns][r]`.
  const Complex<R>* fine;
  const Complex<R>* coarse;
  Complex<R>* rows;

  [[nodiscard]] CRUNCH_INLINE Complex<R>* place(const LinePoint& point, int row) const {
    return rows + point.third + row * row_pitch(row_length);
  }

  [[nodiscard]] CRUNCH_INLINE Value twiddled(const Value& value, int row, unsigned column) const {
    if (row == 0) return value;
    return value * (Run::load_table(fine + row * fine_columns + column % fine_columns) *
                    read_only(coarse + column / fine_columns * K + row));
  }

  CRUNCH_INLINE void split(const LinePoint& point, Value (&legs)[K]) const {
    butterfly<R, K>(legs);
    CRUNCH_UNROLL
    for (int row = 0; row < K; ++row) Run::store(place(point, row), twiddled(legs[row], row, point.index));
  }
};

template <class R, int K>
struct SplitLines : RowPass<R, K> {
  using Run = ColumnRun<R>;

  PlanarInput<R> input;
  Direction<R> direction;

  CRUNCH_INLINE void operator()(const LinePoint& point) const {
    const auto source = input.source(point.line);
    typename Run::Value legs[K] = {};
    CRUNCH_UNROLL_BY(16)
    for (int leg = 0; leg < this->filled; ++leg) {
      const int i = point.index + leg * this->row_length;
      // Past the end the chirp is zero. A point of the same line is loaded there, to spare a branch.
      const auto points = Run::gather(
          [&](int place) CRUNCH_INLINED { return source(std::min(i + place, this->length - 1)); });
      legs[leg] = direction.enter(points) * Run::load_table(this->chirp + i);
    }
    this->split(point, legs);
  }
};

template <class R, int K>
struct SplitFilter : RowPass<R, K> {
  using Run = ColumnRun<R>;

  R scale;

  CRUNCH_INLINE void operator()(const LinePoint& point) const {
    const int total = K * this->row_length;
    typename Run::Value legs[K];
    CRUNCH_UNROLL_BY(16)
    for (int leg = 0; leg < K; ++leg) {
      legs[leg] = Run::gather([&](int place) CRUNCH_INLINED {
        const int i = point.index + leg * this->row_length + place;
        const int lag = std::min(i, total - i);
        return lag < this->length ? conj(read_only(this->chirp + lag)) * scale : Complex<R>{};
      });
    }
    this->split(point, legs);
  }
};

template <class R, int K>
struct JoinLines : RowPass<R, K> {
  using Run = ColumnRun<R>;

  PlanarOutput<R> output;
  Direction<R> direction;

  CRUNCH_INLINE void operator()(const LinePoint& point) const {
    typename Run::Value legs[K];
    CRUNCH_UNROLL
    for (int row = 0; row < K; ++row)
      legs[row] = this->twiddled(Run::load(this->place(point, row)), row, point.index);
    butterfly<R, K>(legs);
    const auto sink = output.sink(point.line);
    CRUNCH_UNROLL_BY(16)
    for (int leg = 0; leg < this->filled; ++leg) {
      const int k = point.index + leg * this->row_length;
      const auto bins = direction.leave(conj(legs[leg]) * Run::load_table(this->chirp + k));
      for (int place = 0; place < std::min(int{Run::width}, this->length - k); ++place)
        sink(k + place, Run::point(bins, place));
    }
  }
};

template <class R>
class LongBluesteinTransform final : public LineTransform<R> {
 public:
  LongBluesteinTransform(const ExecutionSpace& space, const FftPlan& plan, const Machine& machine)
      : length_(plan.length),
        row_length_(plan.parts[0].length),
        rows_(plan.radices[0]),
        convolution_(space, plan.parts[0], rows_, machine),
        fine_(root_products<R>(space, rows_ * row_length_, rows_, fine_columns, 1)),
        coarse_(
            root_products<R>(space, rows_ * row_length_, row_length_ / fine_columns, rows_, fine_columns)),
        chirp_(allocate<Complex<R>>(space, "crunch::fft::chirp", ceil_div(rows_, 2) * row_length_)),
        filters_(allocate<Complex<R>>(space, "crunch::fft::filters", plan.work_points())) {
    const Roots roots(space, 2 * length_);
    launch_elementwise("crunch::fft::fill_chirp", space,
                       BatchAxes<1>({static_cast<Index>(chirp_.size())}, {Shape{1}}),
                       FillLongChirp<R>{length_, roots.lookup(), chirp_.data()});
    const long double gain = butterfly_gain<R>(plan);
    const auto scale = static_cast<R>(1 / (gain * gain * gain * rows_ * row_length_));
    with_pass(filters_.data(), [&]<int K>(const RowPass<R, K>& pass) {
      launch_elementwise("crunch::fft::split_filter", space, columns_of({row_length_}, {0}, {1}),
                         SplitFilter<R, K>{pass, scale});
    });
    convolution_.transform(space, filters_.data(), 1);
    wait_for(space);
  }

  void run(const ExecutionSpace& space, const Lines<R>& lines, Complex<R>* work) const override {
    const BatchAxes<4> columns = columns_of(lines.in.shape, lines.in.strides, lines.out.strides);
    with_pass(work, [&]<int K>(const RowPass<R, K>& pass) {
      launch_elementwise("crunch::fft::split", space, columns,
                         SplitLines<R, K>{pass, {lines, length_}, lines.direction});
      convolution_.convolve(space, work, element_count(batch_shape(lines.in.shape, 1)), filters_.data());
      launch_elementwise("crunch::fft::join", space, columns,
                         JoinLines<R, K>{pass, {lines, length_}, lines.direction});
    });
  }

 private:
  template <class Body>
  void with_pass(Complex<R>* rows, const Body& body) const {
    with_constant<max_butterfly / 2 + 1, max_butterfly + 1>(rows_, [&]<int K>(Constant<K>) {
      body(RowPass<R, K>{static_cast<int>(length_), static_cast<int>(row_length_), chirp_.data(),
                         fine_.data(), coarse_.data(), rows});
    });
  }

  /// The LinePoints of a RowPass. They go a little way along the rows, and then in the order of the output,
  /// so that lines along a strided axis are read in whole sectors too.
  [[nodiscard]] BatchAxes<4> columns_of(const Shape& shape, const Shape& in, const Shape& out) const {
    constexpr Index width = ColumnRun<R>::width;
    constexpr Index way = std::max<Index>(8, width);
    const auto split = [](const Shape& values, Index outer, Index inner) {
      Shape both = batch_shape(values, 1);
      both.push_back(outer);
      both.push_back(inner);
      return both;
    };
    const Shape work = dense_strides(with_last(shape, rows_ * row_pitch(row_length_)));
    return BatchAxes<4>(split(shape, row_length_ / way, way / width),
                        {split(in, 0, 0), split(out, 0, 0), split(Shape(shape.size(), 0), way, width),
                         split(work, way, width)})
        .follow(split(out, way * out.back(), 0));
  }

  Index length_;
  Index row_length_;
  int rows_;
  RowConvolution<R> convolution_;
  Buffer<Complex<R>> fine_;
  Buffer<Complex<R>> coarse_;
  Buffer<Complex<R>> chirp_;
  Buffer<Complex<R>> filters_;
};

}  // namespace

template <class R>
LineTransformPointer<R> make_long_bluestein(const ExecutionSpace& space, const FftPlan& plan,
                                            const Machine& machine) {
  return std::make_unique<LongBluesteinTransform<R>>(space, plan, machine);
}

template LineTransformPointer<float> make_long_bluestein(const ExecutionSpace&, const FftPlan&,
                                                         const Machine&);
template LineTransformPointer<double> make_long_bluestein(const ExecutionSpace&, const FftPlan&,
                                                          const Machine&);

}  // namespace crunch::detail
