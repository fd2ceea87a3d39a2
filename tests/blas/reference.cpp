#include "reference.hpp"

#include <KokkosBlas3_gemm.hpp>

namespace crunch::test {
namespace {

using Value = Kokkos::complex<double>;
using HostView = Kokkos::View<Value**, Kokkos::LayoutLeft,
                              Kokkos::Device<Kokkos::DefaultHostExecutionSpace, Kokkos::HostSpace>>;

HostView view_of(const HostMatrix& matrix) {
  HostView view("test::matrix", matrix.rows, matrix.columns);
  for (std::size_t i = 0; i < matrix.values.size(); ++i)
    view.data()[i] = Value(matrix.values[i].re, matrix.values[i].im);
  return view;
}

}  // namespace

double HostMatrix::norm() const {
  double squares = 0;
  for (const c128& value : values) squares += crunch::norm(value);
  return std::sqrt(squares);
}

HostMatrix product(const char* op, const HostMatrix& a, const HostMatrix& b) {
  HostMatrix result{*op == 'N' ? a.rows : a.columns, b.columns, {}};
  const HostView c("test::product", result.rows, result.columns);
  if (!a.values.empty()) KokkosBlas::gemm(op, "N", Value(1), view_of(a), view_of(b), Value(0), c);
  for (std::size_t i = 0; i < c.size(); ++i)
    result.values.push_back({c.data()[i].real(), c.data()[i].imag()});
  return result;
}

HostMatrix conjugated(HostMatrix a) {
  for (c128& value : a.values) value = conj(value);
  return a;
}

HostMatrix adjoint(const HostMatrix& a) {
  HostMatrix result{a.columns, a.rows, {}};
  for (Index e = 0; e < std::ssize(a.values); ++e)
    result.values.push_back(conj(a(e / a.columns, e % a.columns)));
  return result;
}

double distance(HostMatrix a, const HostMatrix& b) {
  for (std::size_t e = 0; e < a.values.size(); ++e) a.values[e] = a.values[e] - b.values.at(e);
  return a.norm();
}

}  // namespace crunch::test
