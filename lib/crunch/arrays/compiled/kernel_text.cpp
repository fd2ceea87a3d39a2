// Writes the loads, stores and loops of a kernel, and pastes a stencil for everything that computes. Each
// value gets fresh registers, and it is left to the driver's compiler to drop the moves between them.

#include "crunch/arrays/compiled/kernel_text.hpp"

#include <locale>
#include <sstream>

#include "crunch/arrays/detail/operations.hpp"

namespace crunch::detail::arrays {
namespace {

int words_of(Index bytes) { return static_cast<int>(ceil_div(bytes, 4)); }

Registers operator+(Registers first, const Registers& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// The `i`th of equal parts.
Registers part_of(const Registers& all, int i, int parts) {
  const auto size = std::ssize(all) / parts;
  return {all.begin() + i * size, all.begin() + (i + 1) * size};
}

/// The number of an element, as a register and a constant that is added to it.
struct Number {
  std::string base;
  int more = 0;
};

/// The registers of each element of a lane, packet by packet.
using Elementwise = std::vector<Registers>;

class KernelWriter {
 public:
  KernelWriter(const Recipe& recipe, const StencilText& stencils) : recipe_(recipe), stencils_(stencils) {
    body_.imbue(std::locale::classic());
  }

  std::string kernel() {
    recipe_.reducer == Recipe::none ? map() : reduce();
    std::ostringstream text;
    text.imbue(body_.getloc());
    text << ".visible .entry " << compiled_kernel_name << "(.param .align " << alignof(Arguments)
         << " .b8 arguments[" << sizeof(Arguments) << "])\n.maxntid " << Recipe::lanes
         << "\n{\n.reg .pred %is;\n.reg .b32 %w<" << words_ + 1 << ">;\n.reg .b64 %a<" << addresses_ + 1
         << ">;\n"
         << body_.str() << "}\n";
    return text.str();
  }

 private:
  /// The elements that don't fill a team get one lane each, so that the other teams needn't check for the
  /// end.
  void map() {
    const int packet_pitch = Recipe::lanes * recipe_.size;
    const int team_elements = packet_pitch * recipe_.packets;
    const std::string team = computed("mov.u32", "%ctaid.x");
    const std::string lane = computed("mov.u32", "%tid.x");
    const std::string full_teams = argument(offsetof(Arguments, full_teams));
    emit("setp.ge.u32", "%is", team, full_teams);
    emit("@%is bra", "rest");
    const std::string first =
        computed("mad.lo.u32", team, team_elements, computed("mul.lo.u32", lane, recipe_.size));
    std::vector<Number> packets;
    for (int p = 0; p < recipe_.packets; ++p) packets.push_back({first, p * packet_pitch});
    store(packets, recipe_.size, compute(packets, recipe_.size));
    body_ << "ret;\nrest:\n";
    const std::string number = computed("mad.lo.u32", full_teams, team_elements - Recipe::lanes,
                                        computed("mad.lo.u32", team, Recipe::lanes, lane));
    emit("setp.ge.u32", "%is", number, argument(offsetof(Arguments, count)));
    body_ << "@%is ret;\n";
    store({{number}}, 1, compute({{number}}, 1));
    body_ << "ret;\n";
  }

  /// A lane takes several terms of its columns at once. For those beyond the end it computes the first again.
  void reduce() {
    const int value_words = words_of(type_of_result().bytes() / recipe_.parts);
    const Registers terms = pasted(Stencil::column_terms, 0, {}, 3);
    const std::string &next = terms[0], &pitch = terms[1], &end = terms[2];
    const std::string depth = computed("mov.u32", 0);
    // Each is a value and its place.
    std::vector<Registers> columns(recipe_.size * recipe_.parts);
    for (Registers& column : columns)
      column = pasted(Stencil::neutral, recipe_.reducer, {}, value_words) + Registers{computed("mov.u32", 0)};

    body_ << "more:\n.pragma \"nounroll\";\n";
    emit("setp.ge.u32", "%is", next, end);
    emit("@%is bra", "done");
    Registers numbers;
    std::vector<Number> packets;
    for (int p = 0; p < recipe_.packets; ++p) {
      numbers.push_back(computed("mad.lo.u32", pitch, p, next));
      emit("setp.lt.u32", "%is", numbers[p], end);
      packets.push_back({p == 0 ? next : computed("selp.u32", numbers[p], next, "%is")});
    }
    const Elementwise elements = compute(packets, recipe_.size);
    for (int p = 0; p < recipe_.packets; ++p) {
      emit("setp.lt.u32", "%is", numbers[p], end);
      for (int k = 0; k < std::ssize(columns); ++k) {
        const Registers& element = elements[p * recipe_.size + k / recipe_.parts];
        const Registers taken =
            pasted(Stencil::take, recipe_.reducer,
                   columns[k] + part_of(element, k % recipe_.parts, recipe_.parts) + Registers{depth},
                   value_words + 1);
        for (int word = 0; word <= value_words; ++word) emit("@%is mov.b32", columns[k][word], taken[word]);
      }
      emit("add.u32", depth, depth, 1);
    }
    emit("mad.lo.u32", next, pitch, recipe_.packets, next);
    body_ << "bra more;\ndone:\n";
    finish(columns);
  }

  void finish(const std::vector<Registers>& columns) {
    const Stencil each = recipe_.has_strands ? Stencil::hold_column : Stencil::store_column;
    for (std::size_t k = 0; k < columns.size(); ++k)
      pasted(each, recipe_.reducer, columns[k] + Registers{std::to_string(k)}, 0);
    if (recipe_.has_strands) pasted(Stencil::merge_columns, recipe_.reducer, {}, 0);
    body_ << "ret;\n";
  }

  [[nodiscard]] Type type_of_result() const { return operations.entries[recipe_.steps.back().code].out; }

  /// The results of the chain, for packets of `size` elements. All loads come first.
  Elementwise compute(const std::vector<Number>& packets, int size) {
    const std::size_t count = packets.size() * size;
    std::map<int, Elementwise> values;
    for (const Recipe::Step& step : recipe_.steps) {
      for (const int value : step.arguments) {
        if (value == Recipe::none || value >= Recipe::first_step || values.contains(value)) continue;
        values[value] = value < Recipe::first_constant
                            ? load(value, packets, size)
                            : Elementwise(count, constant(value - Recipe::first_constant));
      }
    }
    values[Recipe::none] = Elementwise(count, Registers(4, "0"));
    int number = Recipe::first_step;
    for (const auto& [code, arguments] : recipe_.steps) {
      const Operation& operation = operations.entries[code];
      Elementwise& results = values[number++];
      for (std::size_t i = 0; i < count; ++i) {
        Registers ports;
        for (int k = 0; k < 3; ++k)
          std::copy_n(values[arguments[k]][i].begin(), k < 2 ? words_of(operation.in.bytes()) : 1,
                      std::back_inserter(ports));
        results.push_back(pasted(Stencil::operation, code, ports, words_of(operation.out.bytes())));
      }
    }
    return values[number - 1];
  }

  Elementwise load(int k, const std::vector<Number>& packets, int size) {
    const Recipe::Array& array = recipe_.arrays[k];
    const int run = array.access == Recipe::Access::whole ? size : 1;
    Elementwise elements;
    for (const Number& packet : packets) {
      for (int i = 0; i < size; i += run) {
        if (i > 0 && array.access == Recipe::Access::repeated) {
          elements.push_back(elements.back());
          continue;
        }
        const Registers words = fresh(run * words_of(array.bytes));
        emit("ld.global" + suffix(array, words), listed(words), address(k, {packet.base, packet.more + i}));
        for (int n = 0; n < run; ++n) elements.push_back(part_of(words, n, run));
      }
    }
    return elements;
  }

  void store(const std::vector<Number>& packets, int size, const Elementwise& elements) {
    const auto k = static_cast<int>(recipe_.arrays.size()) - 1;
    const int run = recipe_.arrays[k].access == Recipe::Access::whole ? size : 1;
    for (int i = 0; i < std::ssize(elements); i += run) {
      Registers words;
      for (int n = 0; n < run; ++n) words = words + elements[i + n];
      const Number& packet = packets[i / size];
      emit("st.global" + suffix(recipe_.arrays[k], words), address(k, {packet.base, packet.more + i % size}),
           listed(words));
    }
  }

  /// Of an element of the array `k`, in brackets.
  std::string address(int k, const Number& number) {
    const Recipe::Array& array = recipe_.arrays[k];
    const std::size_t start = offsetof(Arguments, arrays) + k * sizeof(ArrayArgument);
    // The instruction adds the constant, so a lane's packets of a dense array share one address.
    const int more = array.rank == 1 && array.step == 1 ? number.more : 0;
    const std::string n = computed("add.u32", number.base, number.more - more);
    std::string offset =
        computed("mul.lo.u32", n,
                 array.step ? std::to_string(*array.step) : argument(start + offsetof(ArrayArgument, step)));
    for (int axis = 0; axis + 1 < array.rank; ++axis) {
      const Registers outer =
          arguments(start + offsetof(ArrayArgument, axes) + axis * sizeof(OuterAxis), sizeof(OuterAxis));
      offset = pasted(Stencil::outer_axis, 0, outer + Registers{n, offset}, 1)[0];
    }
    const std::string place = "%a" + std::to_string(addresses_++);
    emit("ld.param.u64", place, "[arguments+" + std::to_string(start) + "]");
    emit("mad.wide.s32", place, offset, array.bytes, place);
    return "[" + place + "+" + std::to_string(more * array.bytes) + "]";
  }

  /// Of a load or a store. A narrow element has a register of its own.
  static std::string suffix(const Recipe::Array& array, const Registers& words) {
    return (words.size() > 1 ? ".v" + std::to_string(words.size()) : "") + ".u" +
           std::to_string(8 * std::min(array.bytes, 4));
  }

  static std::string listed(const Registers& words) {
    std::string text;
    for (const std::string& word : words) text += (text.empty() ? "{" : ", ") + word;
    return text + "}";
  }

  Registers constant(int number) {
    return arguments(offsetof(Arguments, constants) + number * sizeof(Words), sizeof(Words));
  }

  std::string argument(std::size_t offset) {
    return computed("ld.param.u32", "[arguments+" + std::to_string(offset) + "]");
  }

  Registers arguments(std::size_t offset, std::size_t bytes) {
    Registers words;
    for (std::size_t byte = 0; byte < bytes; byte += 4) words.push_back(argument(offset + byte));
    return words;
  }

  /// Returns the ports that it writes.
  Registers pasted(Stencil stencil, int number, const Registers& read, int written) {
    Registers results = fresh(written);
    body_ << stencils_.pasted(stencil, number, read + results);
    return results;
  }

  Registers fresh(int count) {
    Registers words(count);
    for (std::string& word : words) word = "%w" + std::to_string(words_++);
    return words;
  }

  /// Returns the register of its result.
  template <class... Operands>
  std::string computed(std::string_view instruction, const Operands&... operands) {
    std::string result = fresh(1)[0];
    emit(instruction, result, operands...);
    return result;
  }

  template <class... Operands>
  void emit(std::string_view instruction, std::string_view first, const Operands&... others) {
    body_ << instruction << ' ' << first;
    ((body_ << ", " << others), ...);
    body_ << ";\n";
  }

  const Recipe& recipe_;
  const StencilText& stencils_;
  std::ostringstream body_;
  int words_ = 0;
  int addresses_ = 0;
};

}  // namespace

std::string kernel_text(const Recipe& recipe, const StencilText& stencils) {
  const std::string kernel = KernelWriter(recipe, stencils).kernel();
  return stencils.preamble(kernel) + kernel;
}

}  // namespace crunch::detail::arrays
