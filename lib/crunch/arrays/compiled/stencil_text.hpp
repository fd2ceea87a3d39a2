#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "crunch/arrays/compiled/arguments.hpp"

namespace crunch::detail::arrays {

/// The names of registers of 32 bits. Where they are only read, a number will do too.
using Registers = std::vector<std::string>;

/// The PTX that nvcc has made of stencils.cu, taken apart.
class StencilText {
 public:
  /// `ptx` must outlive it.
  explicit StencilText(std::string_view ptx);

  /// A block of statements for a kernel whose parameter is called `arguments`.
  [[nodiscard]] std::string pasted(Stencil stencil, int number, const Registers& ports) const;

  /// What must stand before `kernel` in a module: the target, and the tables and functions that it names.
  [[nodiscard]] std::string preamble(std::string_view kernel) const;

 private:
  struct Named {
    std::string_view name;
    std::string_view text;
  };

  void add(std::string_view item);

  std::string_view target_;
  /// The bodies of the stencils, with the names of their parameters.
  std::map<std::pair<Stencil, int>, Named> stencils_;
  /// Tables, functions and their declarations, in order.
  std::vector<Named> others_;
};

}  // namespace crunch::detail::arrays
