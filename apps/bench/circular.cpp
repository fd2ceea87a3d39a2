// The peer is the vendor's transform, our elementwise product and the vendor's inverse, without its scale. It
// takes all lines at once, or pieces whose spectra stay in the cache, and the best of those counts.

#include "crunch/filter/circular.hpp"

#include "crunch/arrays/elementwise.hpp"
#include "measure.hpp"

namespace crunch::bench {
namespace {

struct CircularArrays {
  Type type;
  CircularOptions options;
  Index lines;
  /// From the response of one line to that of the next.
  Index h_stride;
  Array x;
  Array h;
};

/// The lines from `first` on, as many as `spectra` has.
PeerCall peer_pipeline(const CircularArrays& job, Index first, const Array& spectra, const Array& out) {
  using enum Transform;
  const Type complex = job.type.complex();
  const auto line_of = [=](const Array& array, Index line_bytes) {
    return static_cast<std::byte*>(array.data()) + first * line_bytes;
  };
  const Index line_bytes = job.options.length * job.type.bytes();
  const auto transform = [&](Transform which, void* from, void* to) {
    return peer_transform({which, job.type.is_double, spectra.shape()[0], {job.options.length}, 1, from, to});
  };
  const PeerCall forward =
      transform(job.options.is_real ? rfft : fft, line_of(job.x, line_bytes), spectra.data());
  const PeerCall inverse =
      transform(job.options.is_real ? irfft : ifft, spectra.data(), line_of(out, line_bytes));
  const AnyArray bins{spectra.data(), complex, spectra.shape(), dense_strides(spectra.shape())};
  const AnyArray h{line_of(job.h, job.h_stride * complex.bytes()), complex, bins.shape, {job.h_stride, 1}};
  const auto multiply = [=, kept = spectra] {
    apply_function(ExecutionSpace(), Function::multiply, complex, {bins, h}, bins);
  };
  return in_turn(forward.name, {forward, {"", multiply}, inverse});
}

PeerCall peer_in_pieces(const CircularArrays& job, Index piece_lines, const Array& out) {
  const Array spectra(job.type.complex(), {piece_lines, job.options.bins()});
  std::vector<PeerCall> pieces;
  for (Index first = 0; first < job.lines; first += piece_lines) {
    const Array own = first + piece_lines <= job.lines
                          ? spectra
                          : Array(job.type.complex(), {job.lines - first, job.options.bins()});
    pieces.push_back(peer_pipeline(job, first, own, out));
  }
  return in_turn(pieces[0].name + (pieces.size() > 1 ? " pipeline in pieces" : " pipeline"), pieces);
}

/// The vendor's inverse doesn't ignore the imaginary parts that a real signal's spectrum can't have.
void make_end_bins_real(const CircularArrays& job) {
  const Index bins = job.options.bins();
  const Type real = job.type.real();
  convert_array(ExecutionSpace(), c128{},
                {static_cast<std::byte*>(job.h.data()) + real.bytes(),
                 real,
                 {job.h.shape()[0], 2},
                 {2 * bins, 2 * (bins - 1)}});
}

template <class R>
Result time_circular(const Case& job) {
  const ExecutionSpace space;
  const CircularOptions options{.length = job.shape.back(), .is_real = !job.type.is_complex};
  const Index lines = element_count(job.shape) / options.length;
  const CircularArrays arrays{job.type,
                              options,
                              lines,
                              job.has_own_responses ? options.bins() : 0,
                              Array(job.type, {lines, options.length}),
                              Array(job.type.complex(), {job.has_own_responses ? lines : 1, options.bins()})};
  const Array ours(job.type, arrays.x.shape());
  const Array theirs(job.type, arrays.x.shape());
  std::vector<PeerCall> calls{peer_in_pieces(arrays, lines, theirs)};
  const Index cached_lines =
      round_up(ceil_div(on_gpu ? 16 << 20 : 1 << 20, options.length * job.type.bytes()), 2);
  if (cached_lines < lines) calls.push_back(peer_in_pieces(arrays, cached_lines, theirs));
  arrays.x.randomise();
  arrays.h.randomise();
  if (options.is_real) make_end_bins_real(arrays);

  CircularFilter<R> filter(options.length, options);
  Result result{filter.describe(), seconds_once([&] { filter.reserve(space, lines); })};
  const Strided<const Complex<R>> h{
      arrays.h.as<Complex<R>>().data, {lines, options.bins()}, {arrays.h_stride, 1}};
  result.seconds =
      seconds_of([&] { filter(space, arrays.x.as_planes<R>().as_const(), h, ours.as_planes<R>()); });
  result.copy_seconds = copy_seconds(arrays.x.bytes() + arrays.h.bytes() + ours.bytes());
  result.peer = best_peer(calls, ours, theirs, 1 / static_cast<double>(options.length));
  return result;
}

}  // namespace

Result run_circular(const Case& job) {
  return job.type.is_double ? time_circular<f64>(job) : time_circular<f32>(job);
}

}  // namespace crunch::bench
