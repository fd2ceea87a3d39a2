#pragma once

#include <string>
#include <vector>

namespace crunch::graph {

/// How a node speaks to the user while it is being built. A node names its options as its own struct does,
/// and the front end spells them as the user would type them.
class Messages {
 public:
  virtual ~Messages() = default;

  /// An option, perhaps with a value: "segment=8" here, and "--segment 8" on a command line.
  [[nodiscard]] virtual std::string spell(const std::string& name, const std::string& value) const {
    return value.empty() ? name : name + "=" + value;
  }

  [[nodiscard]] std::string option(const std::string& name) const { return spell(name, ""); }

  void warn(std::string warning) { warnings_.push_back(std::move(warning)); }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  std::vector<std::string> warnings_;
};

}  // namespace crunch::graph
