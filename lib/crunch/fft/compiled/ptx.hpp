#pragma once

// Values whose operators write PTX. A function of them is run once, on the host, and leaves its instructions
// behind. So the host's loops are unrolled, its indices are constants, and templates such as `butterfly` give
// a kernel the very roundings that nvcc gives them.

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "crunch/core/scalar.hpp"

namespace crunch::detail::compiled {

class Ptx;

/// A real of the kernel's precision: a register, or a constant if there is none.
struct Number {
  Number() = default;
  explicit Number(long double constant) : constant(constant) {}
  Number(Ptx* ptx, int held_in) : ptx(ptx), held_in(held_in) {}

  Ptx* ptx = nullptr;
  int held_in = -1;
  long double constant = 0;
};

Number operator+(const Number& a, const Number& b);
Number operator-(const Number& a, const Number& b);
Number operator-(const Number& a);
Number operator*(const Number& a, const Number& b);
Number mul_add(const Number& a, const Number& b, const Number& c);

using Value = Complex<Number>;

/// A constant plus a register, if there is one. The legs of a butterfly then share their register, and
/// differ in a constant that ends up in the load.
struct Integer {
  Integer(int constant = 0) : constant(constant) {}
  Integer(Ptx* ptx, int held_in, Index most) : ptx(ptx), held_in(held_in), most(most) {}

  [[nodiscard]] bool is_constant() const { return ptx == nullptr; }
  [[nodiscard]] Index bound() const { return most + constant; }

  Ptx* ptx = nullptr;
  int held_in = -1;
  /// A bound on the register, which spares divisions and guards.
  Index most = 0;
  int constant = 0;
};

Integer operator+(const Integer& a, const Integer& b);
Integer operator*(const Integer& a, const Integer& b);
/// These two need an `a` that isn't negative.
Integer operator/(const Integer& a, int divisor);
Integer operator%(const Integer& a, int divisor);

Integer min(const Integer& a, const Integer& b);

/// The address of a Value.
struct Pointer {
  /// A load from a table that nothing writes is not repeated. It is a plain load all the same, since the
  /// compiler would move any other across barriers, and then spill it.
  enum class Space { global, read_only, scratch };

  [[nodiscard]] Value load() const;
  /// The values that fill 16 bytes, which must be aligned.
  [[nodiscard]] std::vector<Value> load_packet() const;
  void store(const Value& value) const;

  Ptx* ptx;
  Space space;
  int held_in;
  int offset = 0;
};

Pointer operator+(const Pointer& pointer, const Integer& values);

/// The text of one kernel.
class Ptx {
 public:
  explicit Ptx(int point_bytes) : point_bytes_(point_bytes) {}

  [[nodiscard]] int point_bytes() const { return point_bytes_; }

  /// These read the kernel's parameter at a byte `offset`.
  [[nodiscard]] Integer integer_argument(std::size_t offset);
  [[nodiscard]] Number real_argument(std::size_t offset);
  [[nodiscard]] Pointer pointer_argument(std::size_t offset, Pointer::Space space);

  [[nodiscard]] Integer team();
  [[nodiscard]] Integer lane(int lanes);
  [[nodiscard]] Pointer scratch();
  /// `pointer + a * b`, where the product may outgrow an Integer.
  [[nodiscard]] Pointer advanced(const Pointer& pointer, const Integer& a, const Integer& b);

  using TableKey = std::vector<Index>;
  /// A table that the module holds. `key` stands for `values()`, which is called only the first time.
  [[nodiscard]] Pointer table(const TableKey& key,
                              const std::function<std::vector<Complex<long double>>()>& values);
  [[nodiscard]] Value constant(const Complex<long double>& value);

  /// A copy in registers of its own, which `assign` may change.
  [[nodiscard]] Value variable(const Value& value);
  void assign(const Value& variable, const Value& value);

  void if_less(const Integer& a, const Integer& b, const std::function<void()>& body);
  /// Calls `body(trip)` for `trips` trips of a loop.
  void repeat(int trips, const std::function<void(const Integer&)>& body);
  void barrier();
  /// Asks the second cache for at least `bytes`, from the 16 bytes around `pointer` on. It needs Hopper.
  void read_ahead(const Pointer& pointer, const Integer& bytes);

  struct Entry {
    const char* name;
    std::size_t argument_bytes;
    int lanes;
    /// That many must fit a multiprocessor, which limits the registers.
    int teams;
    /// As in 90 for sm_90.
    int architecture;
  };
  [[nodiscard]] std::string text(const Entry& entry) const;

  // For the operators above.

  enum class Kind : char { predicate = 'p', integer = 'i', address = 'a', real = 'r' };
  using Operands = std::vector<std::string>;

  /// The register with the result of an instruction that depends on its operands alone. It isn't written
  /// again where the result is at hand.
  int computed(Kind kind, const std::string& instruction, const Operands& operands);
  Number arithmetic(const std::string& instruction, const std::vector<Number>& operands);
  std::vector<Value> load(const Pointer& pointer, int count);
  void store(const Pointer& pointer, const Value& value);
  [[nodiscard]] std::string name(const Integer& integer);
  [[nodiscard]] static std::string name(Kind kind, int number);

 private:
  [[nodiscard]] std::string name(const Number& number) const;
  [[nodiscard]] std::string real_type() const { return point_bytes_ == sizeof(c64) ? ".f32" : ".f64"; }
  void emit(const std::string& instruction, const Operands& operands);
  /// What `body` computes is forgotten after it, since it may not have run.
  void block(const std::function<void()>& body);

  int point_bytes_;
  int registers_ = 0;
  int labels_ = 0;
  std::string body_;
  /// The first register of each result that is at hand, by the text of its instruction.
  std::map<std::string, int> at_hand_;
  std::string table_;
  int table_size_ = 0;
  std::map<TableKey, int> table_starts_;
};

}  // namespace crunch::detail::compiled
