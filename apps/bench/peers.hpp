#pragma once

// The vendor's libraries: cuFFT, cuBLAS and cuSOLVER on a GPU, FFTW and a loop over OpenBLAS on a CPU.

#include <functional>
#include <optional>
#include <string>

#include "crunch/core/type.hpp"
#include "crunch/fft/options.hpp"

namespace crunch::bench {

/// One way for the peer to do a job. `run` queues it on the default execution space instance.
struct PeerCall {
  std::string name;
  std::function<void()> run;
};

[[nodiscard]] inline PeerCall in_turn(const std::string& name, const std::vector<PeerCall>& steps) {
  return {name, [steps] {
            for (const PeerCall& step : steps) step.run();
          }};
}

/// An unscaled transform over the middle axes of a dense `[outer, lengths..., inner]` array.
struct PeerTransform {
  Transform transform;
  bool is_double;
  Index outer;
  Shape lengths;
  Index inner;
  void* in;
  void* out;
  /// For one axis and no `inner`: the output is `[bins, outer]`. Only cuFFT is asked for that.
  bool transposed = false;
  /// For no `inner`: the elements from one item of the input to the next, if items overlap.
  Index in_distance = 0;

  /// The elements of one item of the input or the output.
  [[nodiscard]] Shape item(bool input) const {
    Shape shape = lengths;
    if (transform == (input ? Transform::irfft : Transform::rfft)) shape.back() = shape.back() / 2 + 1;
    return shape;
  }
};

/// A column-major operand of a batch. `op` is 'n', 't' or 'c'.
struct PeerMatrix {
  void* data;
  Index pitch;
  Index distance;
  char op = 'n';
};

/// `c = op(a) op(b)`, which is m by n, summed over k.
struct PeerProduct {
  Type type;
  Index batch;
  Index m;
  Index n;
  Index k;
  PeerMatrix a;
  PeerMatrix b;
  PeerMatrix c;
};

/// Planning may overwrite both arrays.
[[nodiscard]] PeerCall peer_transform(const PeerTransform& job);
/// VkFFT, where the build has found it and it takes the job.
[[nodiscard]] std::optional<PeerCall> second_peer_transform(const PeerTransform& job);
[[nodiscard]] PeerCall peer_gemm(const PeerProduct& job);
/// For n = 1.
[[nodiscard]] PeerCall peer_gemv(const PeerProduct& job);
/// One triangle, for b = a, one call for each item.
[[nodiscard]] PeerCall peer_syrk(const PeerProduct& job);

/// Dense column-major matrices that are factored where they lie. For a solve, `b` has a vector for each.
struct PeerFactors {
  Type type;
  Index batch;
  Index rows;
  Index columns;
  void* a;
  void* b = nullptr;
};

// Where there are two, the first is for matrices that are stored by rows, and the second reads the same
// memory as the library prefers it.
[[nodiscard]] std::vector<PeerCall> peer_cholesky(const PeerFactors& job);
[[nodiscard]] std::vector<PeerCall> peer_solve(const PeerFactors& job);
/// It leaves R and the reflectors, and forms Q only on a CPU.
[[nodiscard]] std::vector<PeerCall> peer_qr(const PeerFactors& job);
/// Cholesky QR, which a CPU doesn't time. It leaves Q, and in `b` the upper triangle of R.
[[nodiscard]] std::vector<PeerCall> peer_cholesky_qr(const PeerFactors& job);
/// Ways to a `transposed` transform, of which a CPU has none. `work` is as large as the output.
[[nodiscard]] std::vector<PeerCall> peer_transposed_transforms(const PeerTransform& job, void* work);

/// KokkosKernels' batched team routines, for real types, on row-major `[batch, rows, columns]`.
[[nodiscard]] PeerCall kokkoskernels_gemv(Type type, const Shape& shape, bool transposed, void* a, void* x,
                                          void* y);
[[nodiscard]] PeerCall kokkoskernels_gram(Type type, const Shape& shape, void* a, void* c);

}  // namespace crunch::bench
