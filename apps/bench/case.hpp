#pragma once

#include <memory>
#include <optional>
#include <string>

#include "crunch/core/type.hpp"
#include "crunch/fft/options.hpp"

namespace crunch::bench {

/// One operation on one first input, with the options of the command line.
struct Case {
  std::string operation;
  Type type{};
  Shape shape{};
  FftOptions fft{};
  /// Whether a transform has a Hann window along each axis.
  bool is_tapered = false;
  /// gemv: 'n', 't' or 'c', and how many vectors share each matrix.
  char op = 'n';
  Index vectors = 1;
  std::string policy = "automatic";
  /// gram.
  bool of_rows = false;
  bool conjugate = true;
  /// Spectra, filter and median: the last two axes are channels by samples, or the reverse.
  bool time_last = true;
  Index segment = 256;
  /// The rows of each item of a ragged batch, whose `shape` then holds their sum.
  Shape lengths{};
  /// elementwise and reduce: NumPy's name of the function.
  std::string function{};
  /// elementwise: the shape of the further operands. reduce: the one axis. transpose: their new order.
  /// ndimage: the extents of the footprint.
  /// chain: its length, its seed, and the axis along which it is summed if its `function` is "sum".
  /// order: the number of bins, if its `function` has any.
  Shape second{};
  /// filter: its real taps, its factors, and a method in place of the planner's.
  Index taps = 64;
  Index up = 1;
  Index down = 1;
  std::string method = "automatic";
  /// sosfilt and sosfiltfilt: rows of six. They and cumsum have their axis in `second`.
  std::vector<double> sections{};
  /// circular: whether each line has a response of its own.
  bool has_own_responses = false;
  bool has_peer = true;
  bool has_vkfft = true;
  /// Whether a GPU runs the general kernels of chains and transforms, and compiles none.
  bool is_interpreted = false;
  /// matmul: those of B, if it isn't square.
  Index columns = 0;
};

struct PeerResult {
  std::string name;
  double seconds = 0;
  /// The 2-norm of the difference between the two results, over that of the peer's.
  double error = 0;
};

struct Result {
  std::string plan;
  double plan_seconds = 0;
  double seconds = 0;
  double copy_seconds = 0;
  /// Missing if the peer has no such operation.
  std::optional<PeerResult> peer{};
  /// VkFFT beside cuFFT, and Cholesky QR beside Householder's.
  std::optional<PeerResult> second_peer{};
  std::optional<double> kokkoskernels_seconds{};
  /// Of a transform with options: the time of ours without them.
  std::optional<double> plain_seconds{};
};

/// Holds Kokkos, and with it the device. On a CPU, our kernels, the peers and the copy all get the threads.
class Device {
 public:
  /// A time is the median of so many `samples`. With 0 it is that of the first call.
  Device(int threads, int samples);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  [[nodiscard]] static bool is_gpu();

 private:
  struct Threads;
  std::unique_ptr<Threads> threads_;
};

[[nodiscard]] Result run_transform(const Case& job);
[[nodiscard]] Result run_gemv(const Case& job);
[[nodiscard]] Result run_gram(const Case& job);
[[nodiscard]] Result run_matmul(const Case& job);
[[nodiscard]] Result run_factorisation(const Case& job);
[[nodiscard]] Result run_decomposition(const Case& job);
[[nodiscard]] Result run_square(const Case& job);
[[nodiscard]] Result run_spectrum(const Case& job);
[[nodiscard]] Result run_filter(const Case& job);
[[nodiscard]] Result run_circular(const Case& job);
[[nodiscard]] Result run_scan(const Case& job);
[[nodiscard]] Result run_cosine(const Case& job);
[[nodiscard]] Result run_image_filter(const Case& job);
[[nodiscard]] Result run_median(const Case& job);
[[nodiscard]] Result run_indexing(const Case& job);
[[nodiscard]] Result run_order(const Case& job);
[[nodiscard]] Result run_ragged(const Case& job);
[[nodiscard]] Result run_elementwise(const Case& job);
[[nodiscard]] Result run_chain(const Case& job);
[[nodiscard]] Result run_reduce(const Case& job);
[[nodiscard]] Result run_transpose(const Case& job);

}  // namespace crunch::bench
