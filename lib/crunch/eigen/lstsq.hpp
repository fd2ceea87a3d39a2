#pragma once

#include "crunch/eigen/detail/pseudoinverse.hpp"
#include "crunch/team/views.hpp"

namespace crunch {

struct LstsqOptions {
  Index rows = 0;
  Index n = 0;
  /// Of B and X. A vector is one column.
  Index columns = 1;
  /// Singular values up to this times the largest count as zero. The default is `usual_rcond`.
  std::optional<double> rcond{};
  /// Whether systems share their matrices, which are then factored once. Any strides give the right result
  /// either way; this picks the method, and with it the order of arithmetic.
  bool shares_matrices = false;
};

/// Where `Lstsq` writes. `ranks` and `outcomes` have the batch shape of `x`. A failed item has the rank -1.
template <class T>
struct LstsqResults {
  Strided<T> x;
  Strided<double> ranks;
  Strided<Outcome> outcomes;
};

/// The X of least norm that minimises `‖A X - B‖`, for a batch in f32, f64, c64 or c128. A column of B that
/// is not finite makes that column of X NaN, and is no failure.
///
/// As in NumPy, single precision is widened, solved in double and rounded. A trend over the years from 1980
/// to 2020 would otherwise count as singular.
template <class T>
class Lstsq {
 public:
  explicit Lstsq(const LstsqOptions& options, const Machine& machine = this_machine());

  /// What `reserve` allocates, for calls with up to `items` systems that have `matrices` distinct A.
  [[nodiscard]] Index bytes(Index items, Index matrices) const;
  void reserve(const ExecutionSpace& space, Index items, Index matrices);

  /// Queues the solutions. `a` and `b` have the batch shape of X, with a stride of zero where one is
  /// broadcast.
  void operator()(const ExecutionSpace& space, const Strided<const T>& a, const Strided<const T>& b,
                  const LstsqResults<T>& results) const;

  /// The same, with Views for any of the arrays.
  template <class... Operands>
    requires WithViews<Operands...>
  void operator()(const ExecutionSpace& space, const Operands&... operands) const {
    (*this)(space, detail::unviewed(operands)...);
  }

  /// The same, for an `a` whose distinct matrices are those of the call before. It keeps their factors.
  void again(const ExecutionSpace& space, const Strided<const T>& a, const Strided<const T>& b,
             const LstsqResults<T>& results) const;

  [[nodiscard]] std::string describe() const {
    return by_svd_ ? by_svd_->describe() : "by QR, " + by_qr_->plan().describe();
  }

 private:
  void check_operands(const Strided<const T>& a, const Strided<const T>& b,
                      const LstsqResults<T>& results) const;

  void solve(const ExecutionSpace& space, const Strided<const Wide<T>>& a, const Strided<const Wide<T>>& b,
             const LstsqResults<Wide<T>>& results) const;

  static constexpr bool is_single = sizeof(Real<T>) == 4;

  Machine machine_;
  Index rows_;
  Index n_;
  Index columns_;
  double rcond_;
  /// One of these two.
  std::optional<eigen::Runner<Wide<T>>> by_qr_;
  std::optional<eigen::Pseudoinverse<Wide<T>>> by_svd_;
  /// Only for single precision.
  Buffer<Wide<T>> wide_a_;
  Buffer<Wide<T>> wide_b_;
  Buffer<Wide<T>> wide_x_;
};

/// ε times the longer side. `Lstsq` takes that of double for every type.
[[nodiscard]] inline double usual_rcond(Index rows, Index n, bool is_double = true) {
  return (is_double ? 0x1p-52 : 0x1p-23) * static_cast<double>(std::max(rows, n));
}

}  // namespace crunch
