// The peer is a pipeline: a kernel that detrends and windows every segment, the vendor's transform, and then
// a reduction or the vendor's matrix product. It is always given channels by samples, which suits it best.

#include <numbers>

#include "crunch/spectral/csd.hpp"
#include "crunch/spectral/psd.hpp"
#include "crunch/spectral/stft.hpp"
#include "crunch/team/detail/instructions/read_only.hpp"
#include "measure.hpp"

namespace crunch::bench {
namespace {

/// A warp to each segment, written as `[item][channel][segment][sample]`, or `by_time` with the segment
/// before the channel.
template <class T>
struct Window {
  using R = Real<T>;
  static constexpr int parts = sizeof(T) / sizeof(R);
  static constexpr int warps = on_gpu ? 4 : 1;

  const T* x;
  const R* window;
  T* out;
  Index samples;
  int lines;
  int channels;
  int segments;
  int length;
  bool by_time;
  bool detrends;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int line = team.league_rank() * warps + team.team_rank();
    if (line >= lines) return;
    const int row = line / segments;
    const int segment = line % segments;
    const T* const from = x + row * samples + Index{segment} * (length - length / 2);
    T* const to =
        out +
        Index{by_time ? (row / channels * segments + segment) * channels + row % channels : line} * length;
    R sums[2] = {};
    for (int part = 0; detrends && part < parts; ++part) {
      const auto add = [&](int i, R& sum) { sum += reinterpret_cast<const R*>(from + i)[part]; };
      Kokkos::parallel_reduce(Kokkos::ThreadVectorRange(team, length), add, sums[part]);
    }
    const T mean = scalar_cast<T>(Complex<R>{sums[0], sums[1]}) * (R{1} / static_cast<R>(length));
    const auto taper = [&](int i) { to[i] = (read_only(from + i) - mean) * read_only(window + i); };
    Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, length), taper);
  }
};

/// A lane adds the power of one bin in a run of segments to `out`.
template <class R>
struct AddPower {
  static constexpr int run = 64;

  const Complex<R>* spectra;
  R* out;
  int segments;
  int bins;

  [[nodiscard]] KOKKOS_FUNCTION int runs() const { return ceil_div(segments, int{run}); }

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Index row = i / bins / runs();
    const int first = static_cast<int>(i / bins % runs()) * run;
    const Complex<R>* const bin = spectra + (row * segments + first) * bins + i % bins;
    R sum = 0;
    for (int s = 0; s < std::min(int{run}, segments - first); ++s)
      sum += norm(read_only(bin + Index{s} * bins));
    Kokkos::atomic_add(out + row * bins + i % bins, sum);
  }
};

/// Untimed: scales the peer's sums as SciPy does. Their bins lie `inner` apart.
template <class R>
struct ScaleSums {
  R* sums;
  Index inner;
  Index bins;
  Index doubled_end;
  R scale;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Index k = i / inner % bins;
    sums[i] *= k > 0 && k < doubled_end ? 2 * scale : scale;
  }
};

SpectralOptions hann_options(Index samples, const Case& job) {
  const Index segment = job.segment;
  SpectralOptions options{.samples = samples,
                          .overlap = segment / 2,
                          .length = segment,
                          .detrend = job.operation == "stft" ? Detrend::none : Detrend::constant,
                          .interleaved = !job.time_last};
  for (Index i = 0; i < segment; ++i) {
    options.window.push_back(
        0.5 - 0.5 * std::cos(2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(segment)));
  }
  return options;
}

template <class T>
class Spectra {
 public:
  using R = Real<T>;

  explicit Spectra(const Case& job)
      : type_(job.type),
        stored_(type_, as_batch(job.shape)),
        x_(job.time_last ? stored_.as<const T>() : stored_.as<const T>().transposed()),
        options_(hann_options(x_.shape[2], job)),
        items_(x_.shape[0]),
        channels_(x_.shape[1]),
        bins_(options_.bins(is_complex<T>)),
        by_channel_(type_, x_.shape),
        window_(
            upload(space_, "bench::window", std::vector<R>(options_.window.begin(), options_.window.end()))),
        segments_(type_, {lines(), job.segment}),
        spectra_(type_.complex(), {lines(), bins_}) {
    stored_.randomise();
    by_channel_.assign(stored_, !job.time_last);
  }

  [[nodiscard]] Result psd() const {
    const Array ours(type_.real(), {items_, channels_, bins_});
    const Array theirs(type_.real(), ours.shape());
    Psd<T> plan(options_);
    Result result{plan.describe(),
                  seconds_once([&] { plan.reserve(space_, items_ * channels_, options_.segments()); })};
    result.seconds = seconds_of([&] { plan(space_, x_, 0, ours.as<R>()); });
    result.copy_seconds = copy_seconds(stored_.bytes() + ours.bytes());

    const AddPower<R> add{spectra_.as<Complex<R>>().data, theirs.as<R>().data,
                          static_cast<int>(options_.segments()), static_cast<int>(bins_)};
    const PeerCall reduce{"", [&] {
                            Kokkos::parallel_for("bench::add_power",
                                                 Range(0, element_count(ours.shape()) * add.runs()), add);
                          }};
    const PeerCall transform = peer_transform(transform_job(false));
    theirs.clear();
    result.peer = peer({in_turn("window, " + transform.name + ", sum", {window(false), transform, reduce})},
                       ours, theirs, 1);
    return result;
  }

  [[nodiscard]] Result stft() const {
    const Array ours(type_.complex(), {items_, channels_, options_.segments(), bins_});
    Stft<T> plan(options_);
    Result result{plan.describe(), seconds_once([&] { plan.reserve(space_, lines()); })};
    result.seconds = seconds_of([&] { plan(space_, x_, ours.as<Complex<R>>()); });
    result.copy_seconds = copy_seconds(stored_.bytes() + ours.bytes());
    const PeerCall transform = peer_transform(transform_job(false));
    result.peer = best_peer({in_turn("window, " + transform.name, {window(false), transform})}, ours,
                            spectra_, options_.amplitude_scale());
    return result;
  }

  [[nodiscard]] Result csd() const {
    const Array ours(type_.complex(), {items_, bins_, channels_, channels_});
    Csd<T> plan(options_, channels_);
    Result result{plan.describe(), seconds_once([&] { plan.reserve(space_, items_, options_.segments()); })};
    result.seconds = seconds_of([&] { plan(space_, x_, 0, ours.as<Complex<R>>()); });
    result.copy_seconds = copy_seconds(stored_.bytes() + ours.bytes());

    // The peer's result has the bins before the items.
    const Index size = channels_ * channels_;
    const Array theirs(type_.complex(), ours.shape());
    const Array work(type_.complex(), spectra_.shape());
    const auto matrices = [&](char op) {
      return PeerMatrix{spectra_.data(), channels_, options_.segments() * channels_, op};
    };
    const PeerCall product = peer_gemm({type_.complex(),
                                        bins_ * items_,
                                        channels_,
                                        channels_,
                                        options_.segments(),
                                        matrices('n'),
                                        matrices('c'),
                                        {theirs.data(), channels_, size}});
    std::vector<PeerCall> calls;
    for (const PeerCall& transform : peer_transposed_transforms(transform_job(true), work.data())) {
      calls.push_back(in_turn("window, " + transform.name + ", gemm", {window(true), transform, product}));
    }
    plan(space_, x_, 0, {ours.as<Complex<R>>().data, ours.shape(), {size, items_ * size, channels_, 1}});
    if (!calls.empty()) result.peer = peer(calls, ours, theirs, 2 * items_ * size);
    return result;
  }

 private:
  [[nodiscard]] Index lines() const { return items_ * channels_ * options_.segments(); }

  [[nodiscard]] PeerTransform transform_job(bool transposed) const {
    return {is_complex<T> ? Transform::fft : Transform::rfft,
            type_.is_double,
            lines(),
            {options_.length},
            1,
            segments_.data(),
            spectra_.data(),
            transposed};
  }

  [[nodiscard]] PeerCall window(bool by_time) const {
    const Window<T> kernel{by_channel_.as<T>().data,
                           window_.data(),
                           segments_.as<T>().data,
                           options_.samples,
                           static_cast<int>(lines()),
                           static_cast<int>(channels_),
                           static_cast<int>(options_.segments()),
                           static_cast<int>(options_.length),
                           by_time,
                           options_.detrend == Detrend::constant};
    const Kokkos::TeamPolicy<ExecutionSpace> policy(ceil_div(kernel.lines, Window<T>::warps),
                                                    Window<T>::warps, on_gpu ? warp_lanes : 1);
    return {"", [=] { Kokkos::parallel_for("bench::window", policy, kernel); }};
  }

  /// In `theirs`, the bins lie `inner` reals apart.
  [[nodiscard]] PeerResult peer(const std::vector<PeerCall>& calls, const Array& ours, const Array& theirs,
                                Index inner) const {
    const double scale = std::pow(options_.amplitude_scale(), 2) / static_cast<double>(options_.segments());
    calls.front().run();
    Kokkos::parallel_for("bench::scale_sums", Range(0, theirs.bytes() / Index{sizeof(R)}),
                         ScaleSums<R>{theirs.as<R>().data, inner, bins_,
                                      is_complex<T> ? 0 : (options_.length + 1) / 2, static_cast<R>(scale)});
    const double error = ours.distance(theirs);
    PeerResult best = fastest(calls);
    best.error = error;
    return best;
  }

  ExecutionSpace space_;
  Type type_;
  Array stored_;
  Strided<const T> x_;
  SpectralOptions options_;
  Index items_;
  Index channels_;
  Index bins_;
  Array by_channel_;
  Buffer<R> window_;
  Array segments_;
  Array spectra_;
};

}  // namespace

Result run_spectrum(const Case& job) {
  return with_type(job.type, [&]<class T>(T) {
    const Spectra<T> spectra(job);
    if (job.operation == "stft") return spectra.stft();
    return job.operation == "psd" ? spectra.psd() : spectra.csd();
  });
}

}  // namespace crunch::bench
