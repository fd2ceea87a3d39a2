#include "crunch/fft/compiled/ptx.hpp"

#include <bit>
#include <cinttypes>
#include <cstdio>
#include <limits>

#include "crunch/team/machine.hpp"

namespace crunch::detail::compiled {
namespace {

using Kind = Ptx::Kind;
using std::to_string;

constexpr int packet_bytes = 16;
constexpr Index unbounded = std::numeric_limits<int>::max();

std::string joined(const Ptx::Operands& operands) {
  std::string text;
  for (const std::string& operand : operands) text += (text.empty() ? "" : ", ") + operand;
  return text;
}

std::string argument_at(std::size_t offset) { return "[arguments+" + to_string(offset) + "]"; }

std::string base_of(const Pointer& pointer) {
  return Ptx::name(pointer.space == Pointer::Space::scratch ? Kind::integer : Kind::address, pointer.held_in);
}

std::string address_of(const Pointer& pointer) {
  return "[" + base_of(pointer) + "+" + to_string(pointer.offset * pointer.ptx->point_bytes()) + "]";
}

Ptx& writer_of(const auto& a, const auto& b) { return *(a.ptx != nullptr ? a.ptx : b.ptx); }

/// Without its constant.
Integer register_of(const Integer& a) { return {a.ptx, a.held_in, a.most}; }

Integer plus(Integer a, int constant) {
  a.constant += constant;
  return a;
}

Integer integer_result(const std::string& instruction, const Integer& a, const Integer& b, Index most) {
  Ptx& ptx = writer_of(a, b);
  return {&ptx, ptx.computed(Kind::integer, instruction, {ptx.name(a), ptx.name(b)}),
          std::min(most, unbounded)};
}

}  // namespace

Number operator+(const Number& a, const Number& b) { return writer_of(a, b).arithmetic("add.rn", {a, b}); }
Number operator-(const Number& a, const Number& b) { return writer_of(a, b).arithmetic("sub.rn", {a, b}); }
Number operator-(const Number& a) { return a.ptx->arithmetic("neg", {a}); }
Number operator*(const Number& a, const Number& b) { return writer_of(a, b).arithmetic("mul.rn", {a, b}); }
Number mul_add(const Number& a, const Number& b, const Number& c) {
  // A negation is free, but each distinct double takes two registers.
  if (b.ptx == nullptr && b.constant < 0) return mul_add(-a, Number(-b.constant), c);
  return writer_of(a, b).arithmetic("fma.rn", {a, b, c});
}

Integer operator+(const Integer& a, const Integer& b) {
  if (a.is_constant()) return plus(b, a.constant);
  if (b.is_constant()) return plus(a, b.constant);
  return plus(integer_result("add.s32", register_of(a), register_of(b), a.most + b.most),
              a.constant + b.constant);
}

Integer operator*(const Integer& a, const Integer& b) {
  if (!b.is_constant()) return a.is_constant() ? b * a : integer_result("mul.lo.s32", a, b, unbounded);
  if (a.is_constant() || b.constant == 0) return a.constant * b.constant;
  if (b.constant == 1) return a;
  return plus(integer_result("mul.lo.s32", register_of(a), b, a.most * std::abs(b.constant)),
              a.constant * b.constant);
}

Integer operator/(const Integer& a, int divisor) {
  const int whole = a.constant / divisor;
  const Integer rest = plus(a, -whole * divisor);
  const Index most = rest.bound() / divisor;
  if (divisor == 1) return a;
  if (most == 0) return whole;
  if (const auto bits = static_cast<unsigned>(divisor); std::has_single_bit(bits)) {
    return plus(integer_result("shr.u32", rest, std::countr_zero(bits), most), whole);
  }
  if (rest.bound() * divisor >> 32 > 0) return plus(integer_result("div.u32", rest, divisor, most), whole);
  return plus(integer_result("mul.hi.u32", rest, static_cast<int>(ceil_div(Index{1} << 32, divisor)), most),
              whole);
}

Integer operator%(const Integer& a, int divisor) {
  const Integer rest = plus(a, -(a.constant / divisor) * divisor);
  if (divisor == 1) return 0;
  if (rest.bound() < divisor) return rest;
  return integer_result("sub.s32", rest, rest / divisor * divisor, divisor - 1);
}

Integer min(const Integer& a, const Integer& b) {
  if (a.bound() <= b.constant) return a;
  if (a.is_constant() && b.is_constant()) return b;
  return integer_result("min.s32", a, b, std::min(a.bound(), b.bound()));
}

Value Pointer::load() const { return ptx->load(*this, 1)[0]; }
std::vector<Value> Pointer::load_packet() const {
  return ptx->load(*this, packet_bytes / ptx->point_bytes());
}
void Pointer::store(const Value& value) const { ptx->store(*this, value); }

Pointer operator+(const Pointer& pointer, const Integer& values) {
  Pointer sum = values.is_constant() ? pointer : pointer.ptx->advanced(pointer, register_of(values), 1);
  sum.offset += values.constant;
  return sum;
}

Integer Ptx::integer_argument(std::size_t offset) {
  return {this, computed(Kind::integer, "ld.param.u32", {argument_at(offset)}), unbounded};
}

Number Ptx::real_argument(std::size_t offset) {
  return {this, computed(Kind::real, "ld.param" + real_type(), {argument_at(offset)})};
}

Pointer Ptx::pointer_argument(std::size_t offset, Pointer::Space space) {
  const int generic = computed(Kind::address, "ld.param.u64", {argument_at(offset)});
  return {this, space, computed(Kind::address, "cvta.to.global.u64", {name(Kind::address, generic)})};
}

Integer Ptx::team() { return {this, computed(Kind::integer, "mov.u32", {"%ctaid.x"}), unbounded}; }
Integer Ptx::lane(int lanes) { return {this, computed(Kind::integer, "mov.u32", {"%tid.x"}), lanes - 1}; }
Pointer Ptx::scratch() {
  return {this, Pointer::Space::scratch, computed(Kind::integer, "mov.u32", {"scratch"})};
}

Pointer Ptx::advanced(const Pointer& pointer, const Integer& a, const Integer& b) {
  const bool is_narrow = pointer.space == Pointer::Space::scratch;
  const int sum =
      computed(is_narrow ? Kind::integer : Kind::address, is_narrow ? "mad.lo.s32" : "mad.wide.s32",
               {name(a), name(b * point_bytes_), base_of(pointer)});
  return {this, pointer.space, sum, pointer.offset};
}

Pointer Ptx::table(const TableKey& key, const std::function<std::vector<Complex<long double>>()>& values) {
  const auto [start, is_new] = table_starts_.try_emplace(key, table_size_);
  if (is_new) {
    std::vector<Complex<long double>> entries = values();
    entries.resize(round_up(entries.size(), sector_bytes / point_bytes_));
    for (const auto& entry : entries) {
      table_ += (table_size_++ > 0 ? ",\n" : "") + name(Number(entry.re)) + ", " + name(Number(entry.im));
    }
  }
  return {this, Pointer::Space::read_only, computed(Kind::address, "mov.u64", {"table"}), start->second};
}

Value Ptx::constant(const Complex<long double>& value) {
  return {arithmetic("mov", {Number(value.re)}), arithmetic("mov", {Number(value.im)})};
}

Value Ptx::variable(const Value& value) {
  const Value copy{{this, registers_}, {this, registers_ + 1}};
  registers_ += 2;
  assign(copy, value);
  return copy;
}

void Ptx::assign(const Value& variable, const Value& value) {
  emit("mov" + real_type(), {name(variable.re), name(value.re)});
  emit("mov" + real_type(), {name(variable.im), name(value.im)});
}

void Ptx::if_less(const Integer& a, const Integer& b, const std::function<void()>& body) {
  if (a.bound() < b.constant) return body();
  if (a.constant >= b.bound()) return;
  const std::string end = "L" + to_string(labels_++);
  const int skips = computed(Kind::predicate, "setp.ge.s32", {name(a), name(b)});
  emit("@" + name(Kind::predicate, skips) + " bra", {end});
  block(body);
  body_ += end + ":\n";
}

void Ptx::repeat(int trips, const std::function<void(const Integer&)>& body) {
  if (trips == 0) return;
  if (trips == 1) return block([&] { body(0); });
  const std::string start = "L" + to_string(labels_++);
  const Integer trip{this, registers_++, trips - 1};
  emit("mov.u32", {name(trip), "0"});
  body_ += start + ":\n.pragma \"nounroll\";\n";
  block([&] { body(trip); });
  const std::string goes_on = name(Kind::predicate, registers_++);
  emit("add.s32", {name(trip), name(trip), "1"});
  emit("setp.lt.s32", {goes_on, name(trip), to_string(trips)});
  emit("@" + goes_on + " bra", {start});
}

void Ptx::barrier() { emit("bar.sync", {"0"}); }

void Ptx::read_ahead(const Pointer& pointer, const Integer& bytes) {
  const int sum =
      computed(Kind::address, "add.s64", {base_of(pointer), to_string(pointer.offset * point_bytes_)});
  const int start = computed(Kind::address, "and.b64", {name(Kind::address, sum), to_string(-packet_bytes)});
  emit("cp.async.bulk.prefetch.L2.global",
       {"[" + name(Kind::address, start) + "]",
        name((bytes + (packet_bytes - 1)) / packet_bytes * packet_bytes)});
}

std::string Ptx::text(const Entry& entry) const {
  const std::string count = "<" + to_string(registers_) + ">;\n";
  std::string text = ".version 8.0\n.target sm_" + to_string(entry.architecture) +
                     "\n.address_size 64\n.extern .shared .align 16 .b8 scratch[];\n";
  if (table_size_ > 0) text += ".global .align 128 " + real_type() + " table[] = {\n" + table_ + "};\n";
  return text + ".visible .entry " + entry.name + "(.param .align 8 .b8 arguments[" +
         to_string(entry.argument_bytes) + "])\n.maxntid " + to_string(entry.lanes) + "\n.minnctapersm " +
         to_string(entry.teams) + "\n{\n.reg .pred %p" + count + ".reg .b32 %i" + count + ".reg .b64 %a" +
         count + ".reg " + real_type() + " %r" + count + body_ + "ret;\n}\n";
}

int Ptx::computed(Kind kind, const std::string& instruction, const Operands& operands) {
  const std::string sources = joined(operands);
  const auto [result, is_new] = at_hand_.try_emplace(instruction + " " + sources, registers_);
  if (is_new) emit(instruction, {name(kind, registers_++), sources});
  return result->second;
}

Number Ptx::arithmetic(const std::string& instruction, const std::vector<Number>& operands) {
  Operands names;
  for (const Number& operand : operands) names.push_back(name(operand));
  return {this, computed(Kind::real, instruction + real_type(), names)};
}

std::vector<Value> Ptx::load(const Pointer& pointer, int count) {
  const bool is_constant = pointer.space == Pointer::Space::read_only;
  const std::string instruction =
      std::string(pointer.space == Pointer::Space::scratch ? "ld.shared" : "ld.global") + ".v" +
      to_string(2 * count) + real_type();
  const std::string address = address_of(pointer);
  const int first =
      is_constant ? at_hand_.try_emplace(instruction + address, registers_).first->second : registers_;
  std::vector<Value> values;
  Operands names;
  for (int i = first; i < first + 2 * count; i += 2) {
    values.push_back({{this, i}, {this, i + 1}});
    names.insert(names.end(), {name(Kind::real, i), name(Kind::real, i + 1)});
  }
  if (first < registers_) return values;
  registers_ += 2 * count;
  emit(instruction, {"{" + joined(names) + "}", address});
  return values;
}

void Ptx::store(const Pointer& pointer, const Value& value) {
  emit((pointer.space == Pointer::Space::scratch ? "st.shared.v2" : "st.global.v2") + real_type(),
       {address_of(pointer), "{" + joined({name(value.re), name(value.im)}) + "}"});
}

std::string Ptx::name(const Integer& integer) {
  if (integer.is_constant()) return to_string(integer.constant);
  const std::string held = name(Kind::integer, integer.held_in);
  if (integer.constant == 0) return held;
  return name(Kind::integer, computed(Kind::integer, "add.s32", {held, to_string(integer.constant)}));
}

std::string Ptx::name(Kind kind, int number) {
  return std::string{'%', static_cast<char>(kind)} + to_string(number);
}

std::string Ptx::name(const Number& number) const {
  if (number.ptx != nullptr) return name(Kind::real, number.held_in);
  char text[20];
  if (point_bytes_ == sizeof(c64)) {
    std::snprintf(text, sizeof text, "0f%08" PRIX32,
                  std::bit_cast<std::uint32_t>(static_cast<float>(number.constant)));
  } else {
    std::snprintf(text, sizeof text, "0d%016" PRIX64,
                  std::bit_cast<std::uint64_t>(static_cast<double>(number.constant)));
  }
  return text;
}

void Ptx::emit(const std::string& instruction, const Operands& operands) {
  body_ += instruction + " " + joined(operands) + ";\n";
}

void Ptx::block(const std::function<void()>& body) {
  const int first = registers_;
  body();
  std::erase_if(at_hand_, [&](const auto& result) { return result.second >= first; });
}

}  // namespace crunch::detail::compiled
