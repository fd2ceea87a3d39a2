#include "engine/references/signals/direct_cosine.hpp"

#include <algorithm>

#include "engine/references/signals/fourier_sums.hpp"

namespace crunch::reference {

Deviation check_cosine_transform(const ItemArray& in, const ItemArray& out, const CosineOptions& options,
                                 bool is_double) {
  const Index n = options.length;
  const Values x = in.values(whole(in.shape));
  const Values y = out.values(whole(out.shape));
  const Roots roots(4 * n, false);
  const auto element = [&](Index k, Index j) {
    const Index first = options.is_sine ? n - 1 : 0;
    const c128 root = roots((options.is_sine ? k + 1 : k) * (2 * j + 1) % (4 * n));
    return 2 * options.scale * (k == first ? options.first_scale : 1) *
           (options.is_sine ? -root.im : root.re);
  };
  long double energy = 0;
  for (const c128 value : x) energy += Deviation::square(value);
  Deviation deviation{.tolerance = is_double ? 1e-13 : 2e-5};
  const Index rows = std::min(n, std::clamp<Index>((Index{1} << 22) / n, 4, 64));
  for (Index turn = 0; turn < rows; ++turn) {
    const Index row = rows == 1 ? 0 : turn * (n - 1) / (rows - 1);
    long double exact = 0;
    for (Index i = 0; i < n; ++i)
      exact +=
          static_cast<long double>(x[i].re) * (options.is_transposed ? element(i, row) : element(row, i));
    deviation.add(y[row], {static_cast<double>(exact), 0});
    deviation.scale += std::max(2 * energy * options.scale * options.scale, exact * exact);
  }
  return deviation;
}

}  // namespace crunch::reference
