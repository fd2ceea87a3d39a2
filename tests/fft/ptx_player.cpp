#include "ptx_player.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <map>
#include <sstream>
#include <stdexcept>
#include <vector>

namespace crunch::test {
namespace {

/// An instruction's words, without its punctuation: `ld.shared.v2.f32 {%r1, %r2}, [%i3+8]` has the operands
/// %r1, %r2, %i3 and 8. Each is the number of a cell, which holds a register or a constant.
struct Instruction {
  std::string name;
  std::vector<int> operands;
};

std::vector<std::string> words_of(std::string line) {
  std::ranges::replace_if(line, [](char c) { return std::strchr("{}[]+,;:@", c) != nullptr; }, ' ');
  std::istringstream stream(line);
  std::vector<std::string> words;
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

std::int64_t bits_of(const std::string& constant) {
  if (!constant.starts_with("0f") && !constant.starts_with("0d")) return std::stoll(constant);
  return static_cast<std::int64_t>(std::stoull(constant.substr(2), nullptr, 16));
}

template <class R>
class Player {
 public:
  Player(const std::string& text, const void* arguments) {
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) read(line);
    cells_[cell("arguments")] = reinterpret_cast<std::intptr_t>(arguments);
    cells_[cell("table")] = reinterpret_cast<std::intptr_t>(table_.data());
  }

  void run_team(int team, const Launch& launch) {
    scratch_.assign(launch.scratch_bytes / sizeof(R), std::numeric_limits<R>::quiet_NaN());
    cells_[cell("%ctaid.x")] = team;
    std::vector<Cells> lanes;
    for (int lane = 0; lane < launch.lanes; ++lane) {
      cells_[cell("%tid.x")] = launch.lane_order == LaneOrder::forward ? lane : launch.lanes - 1 - lane;
      lanes.push_back(cells_);
    }
    for (std::size_t start = 0, next = 0; start < code_.size(); start = next) {
      for (Cells& lane : lanes) next = run_to_barrier(lane, start);
    }
  }

 private:
  using Cells = std::vector<std::int64_t>;

  int cell(const std::string& word) {
    const auto [found, is_new] = numbers_.try_emplace(word, cells_.size());
    if (is_new) cells_.push_back(word[0] == '-' || std::isdigit(word[0]) ? bits_of(word) : 0);
    return found->second;
  }

  void read(const std::string& line) {
    std::vector<std::string> words = words_of(line);
    if (words.empty() || line[0] == '.') return;
    if (line[0] == '0') {
      for (const std::string& word : words) table_.push_back(real(bits_of(word)));
    } else if (line.back() == ':') {
      cells_[cell(words[0])] = std::ssize(code_);
    } else {
      if (line[0] == '@') std::swap(words[0], words[1]);
      code_.push_back({words[0], {}});
      for (std::size_t i = 1; i < words.size(); ++i) code_.back().operands.push_back(cell(words[i]));
    }
  }

  static R real(std::int64_t bits) {
    R value;
    std::memcpy(&value, &bits, sizeof value);
    return value;
  }

  static std::int64_t bits(R value) {
    std::int64_t bits = 0;
    std::memcpy(&bits, &value, sizeof value);
    return bits;
  }

  std::size_t run_to_barrier(Cells& lane, std::size_t next) {
    while (true) {
      const auto& [name, operands] = code_[next++];
      const auto at = [&, &operands = operands](std::size_t i) {
        return i < operands.size() ? lane[operands[i]] : 0;
      };
      if (name == "bar.sync" || name == "ret") return next;
      if (name == "bra") {
        if (at(0) != 0) next = at(1);
      } else if (name.starts_with("ld.") || name.starts_with("st.")) {
        move(name, operands, lane);
      } else if (!name.starts_with("cp.async.bulk.prefetch")) {
        lane[operands[0]] = name.ends_with(sizeof(R) == 4 ? ".f32" : ".f64")
                                ? bits(real_result(name, real(at(1)), real(at(2)), real(at(3))))
                                : integer_result(name, at(1), at(2), at(3));
      }
    }
  }

  static R real_result(std::string_view name, R a, R b, R c) {
    name.remove_suffix(4);
    if (name == "fma.rn") return mul_add(a, b, c);
    if (name == "add.rn") return a + b;
    if (name == "sub.rn") return a - b;
    if (name == "mul.rn") return a * b;
    if (name == "neg") return -a;
    if (name == "mov") return a;
    throw std::logic_error("no such instruction: " + std::string(name));
  }

  static std::int64_t integer_result(std::string_view name, std::int64_t a, std::int64_t b, std::int64_t c) {
    if (name == "add.s32" || name == "add.s64") return a + b;
    if (name == "sub.s32") return a - b;
    if (name == "mul.lo.s32") return a * b;
    if (name == "mad.lo.s32" || name == "mad.wide.s32") return a * b + c;
    if (name == "mul.hi.u32") return a * b >> 32;
    if (name == "div.u32") return a / b;
    if (name == "shr.u32") return a >> b;
    if (name == "and.b64") return a & b;
    if (name == "min.s32") return std::min(a, b);
    if (name == "setp.ge.s32") return a >= b;
    if (name == "setp.lt.s32") return a < b;
    if (name == "mov.u32" || name == "mov.u64" || name == "cvta.to.global.u64") return a;
    throw std::logic_error("no such instruction: " + std::string(name));
  }

  void move(const std::string& name, const std::vector<int>& operands, Cells& lane) {
    const bool loads = name[0] == 'l';
    const auto count = std::ssize(operands) - 2;
    const std::int64_t word = name.ends_with("32") ? 4 : 8;
    std::int64_t address = lane[operands[loads ? count : 0]] + lane[operands[loads ? count + 1 : 1]];
    if (address % (count * word) != 0) throw std::logic_error("misaligned: " + name);
    if (name.find(".shared") != std::string::npos) {
      if (address < 0 || address + count * word > std::ssize(scratch_) * word)
        throw std::logic_error("outside scratch");
      address += reinterpret_cast<std::intptr_t>(scratch_.data());
    }
    for (std::int64_t i = 0; i < count; ++i) {
      void* const memory = reinterpret_cast<void*>(address + i * word);
      loads ? std::memcpy(&(lane[operands[i]] = 0), memory, word)
            : std::memcpy(memory, &lane[operands[i + 2]], word);
    }
  }

  std::vector<Instruction> code_;
  std::map<std::string, int> numbers_;
  /// Those of a lane that hasn't started.
  Cells cells_;
  std::vector<R> table_;
  std::vector<R> scratch_;
};

}  // namespace

template <class R>
void play_ptx(const std::string& text, const Launch& launch, const void* arguments) {
  Player<R> player(text, arguments);
  for (int team = 0; team < launch.teams; ++team) player.run_team(team, launch);
}

template void play_ptx<float>(const std::string&, const Launch&, const void*);
template void play_ptx<double>(const std::string&, const Launch&, const void*);

}  // namespace crunch::test
