#include "crunch/fft/chirp.hpp"
#include "crunch/fft/detail/methods.hpp"
#include "crunch/fft/detail/pointwise.hpp"

namespace crunch::detail {
namespace {

/// What happens to one point around the two convolutions of ChirpTables. The first one's result waits for the
/// second in the output if it can: each step then touches only its own point of the input and of the output,
/// so the two may be the same.
template <class R>
struct ChirpStep {
  enum class Kind { begin, between, end };

  Kind kind;
  Planar<R> access;
  Direction<R> direction;
  ChirpTables<R> tables;
  R* padded;
  /// Laid out like `padded`, or null.
  R* waiting;

  CRUNCH_INLINE static Complex<R>& own_in(R* array, const LinePoint& point) {
    return *reinterpret_cast<Complex<R>*>(array + point.third);
  }

  CRUNCH_INLINE void put_aside(const LinePoint& point, const Complex<R>& value) const {
    if (waiting != nullptr) {
      own_in(waiting, point) = value;
    } else {
      access.sink(point.line)(point.index, value);
    }
  }

  [[nodiscard]] CRUNCH_INLINE Complex<R> take_back(const LinePoint& point) const {
    return waiting != nullptr ? own_in(waiting, point) : access.output.stored(point.line, point.index);
  }

  CRUNCH_INLINE void operator()(const LinePoint& point) const {
    Complex<R>& own = own_in(padded, point);
    const int i = point.index;
    if (i >= tables.length) {
      own = {};
      return;
    }
    const Complex<R> chirp = read_only(tables.chirp + i);
    const Complex<R> shift = read_only(tables.shift + i);
    if (kind == Kind::end) {
      access.sink(point.line)(i, take_back(point) + direction.leave(conj(own * shift) * chirp));
      return;
    }
    const Complex<R> input = direction.enter(access.source(point.line)(i)) * chirp;
    if (kind == Kind::between) put_aside(point, direction.leave(conj(own) * chirp));
    own = kind == Kind::begin ? input : input * shift;
  }
};

template <class R>
struct FilterStep {
  const Complex<R>* filter;
  R* padded;

  CRUNCH_INLINE void operator()(const LinePoint& point) const {
    Complex<R>& own = *reinterpret_cast<Complex<R>*>(padded + point.third);
    own = conj(own * read_only(filter + point.index));
  }
};

template <class R>
class LongBluesteinTransform final : public LineTransform<R> {
 public:
  LongBluesteinTransform(const ExecutionSpace& space, const FftPlan& plan, const Machine& machine)
      : padded_length_(plan.parts[0].length),
        padded_(make_line_transform<R>(space, plan.parts[0], machine)),
        chirp_(space, plan.length, padded_length_, *padded_) {}

  void run(const ExecutionSpace& space, const Lines<R>& lines, Complex<R>* work) const override {
    using Kind = typename ChirpStep<R>::Kind;
    const ChirpTables<R> tables = chirp_.tables();
    const Planes<R> padded = dense_like(work, with_last(lines.in.shape, padded_length_), lines.out.strides);
    const BatchAxes<4> points = points_of(lines, padded_length_, padded.strides);
    work += element_count(padded.shape);
    R* waiting = nullptr;
    if (lines.in_map.rotation != 0 || lines.out_map.rotation != 0 || lines.keep != Keep::all) {
      waiting = reinterpret_cast<R*>(std::exchange(work, work + element_count(padded.shape)));
    }
    const auto step = [&](Kind kind) {
      launch_elementwise("crunch::fft::chirp", space, points,
                         ChirpStep<R>{kind, Planar<R>::of(lines, tables.length), lines.direction, tables,
                                      padded.re, waiting});
    };
    const auto convolve = [&](const Complex<R>* filter) {
      padded_->run(space, {padded.as_const(), padded}, work);
      launch_elementwise("crunch::fft::filter", space, points, FilterStep<R>{filter, padded.re});
      padded_->run(space, {padded.as_const(), padded}, work);
    };
    step(Kind::begin);
    convolve(tables.filters);
    step(Kind::between);
    convolve(tables.filters + padded_length_);
    step(Kind::end);
  }

 private:
  Index padded_length_;
  LineTransformPointer<R> padded_;
  Chirp<R> chirp_;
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
