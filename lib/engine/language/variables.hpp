#pragma once

#include <map>
#include <set>

#include "engine/language/object.hpp"

namespace crunch::language {

/// The names of a program, and their values.
///
/// No value ever changes. In Python, `y = x[1:]; y -= 1` changes `x` too, so reading `x` after that is
/// refused.
class Variables {
 public:
  /// For a name from the command line.
  void give(const std::string& name, Object value);

  /// Each throws InputError if the command line gave `name`, and nothing has read it.
  void assign(const std::string& name, const Object& value);
  void forget(const std::string& name);

  /// Gives its arrays and lists a `memory`, unless they have one.
  void place_in_memory(Object& value);

  /// For an augmented assignment, or one to a part, before `name` gets its new value.
  void note_change_in_place(const std::string& name, int line);

  /// Throws InputError if a change in place would have reached `value`, which the message calls `name`.
  void require_unchanged(const std::string& name, const Object& value) const;

  [[nodiscard]] bool has(const std::string& name) const { return values_.contains(name); }
  [[nodiscard]] const Object& read(const std::string& name);
  [[nodiscard]] std::vector<std::string> names() const;

  /// As `read`, but it doesn't count as one.
  [[nodiscard]] const Object& peek(const std::string& name) const { return values_.at(name); }

  /// Those that were assigned, and have not been read since.
  [[nodiscard]] const std::set<std::string>& unread() const { return unread_; }

 private:
  struct Change {
    std::string name;
    int line;
    Object before;
  };

  std::map<std::string, Object> values_;
  std::set<std::string> unread_;
  std::set<std::string> given_unread_;
  /// By the memory that they changed.
  std::multimap<int, Change> changes_;
  int memories_ = 0;
};

}  // namespace crunch::language
