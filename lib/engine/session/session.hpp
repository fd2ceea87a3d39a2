#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <vector>

#include "crunch/core/shape.hpp"
#include "crunch/core/type.hpp"

// All that the Python package knows of a back end: a graph that grows call by call, and is asked for values
// now and then. apps/python/h5crunch/_core.pyi says what each function does.
namespace crunch::session {

/// What a Session throws.
class Error : public std::runtime_error {
 public:
  enum class Cause { unsupported, misaligned, input, index, not_factored, system, memory, stopped };

  Error(Cause cause, const std::string& message) : std::runtime_error(message), cause_(cause) {}

  [[nodiscard]] Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

/// An array of the graph. What is known of it is kept while it lives, and any thread may end its life.
class Value {
 public:
  virtual ~Value() = default;

  [[nodiscard]] virtual const Shape& shape() const = 0;
  [[nodiscard]] virtual Type type() const = 0;
  /// Whether it is an input of float16, or a view of one. Its elements are float32 here. NumPy would compute
  /// in float16, so calls refuse it until it is converted.
  [[nodiscard]] virtual bool is_half() const = 0;
  [[nodiscard]] virtual std::vector<std::string> axis_names() const = 0;
  [[nodiscard]] virtual std::string units() const = 0;
};

using Handle = std::shared_ptr<Value>;

/// An argument or a result of a call.
struct Item {
  enum class Sort { none, ellipsis, boolean, integer, real, complex, text, tuple, list, slice, type, array };

  Sort sort = Sort::none;
  /// A boolean or an integer is `whole`, or with `is_unsigned` the same bits as an unsigned number.
  Index whole = 0;
  bool is_unsigned = false;
  c128 number{};
  /// A number has one if it is a scalar of NumPy.
  std::optional<Type> type{};
  std::string text{};
  std::vector<Item> items{};
  /// The names of the items of a named tuple.
  std::vector<std::string> fields{};
  Handle array{};
};

/// Elements that cross the border. Strides count elements.
struct Buffer {
  /// Their owner lives as long as this pointer does.
  std::shared_ptr<std::byte> data;
  Type type;
  Shape shape;
  Shape strides;
};

/// A CUDA stream as DLPack numbers them. `no_stream` asks for no waiting.
using ForeignStream = std::intptr_t;
inline constexpr ForeignStream default_stream = 1;
inline constexpr ForeignStream no_stream = -1;

/// Runs a step that may take long, and hands it the token that stops it.
using Watch = std::function<void(const std::function<void(std::stop_token)>&)>;

using Words = std::vector<std::string>;
using Results = std::vector<std::pair<std::string, Handle>>;

struct Function {
  std::string name;
  std::string signature;
  std::string help;
};

/// Any thread may call it. The calls of all sessions take turns.
class Session {
 public:
  virtual ~Session() = default;

  [[nodiscard]] virtual Index memory() const = 0;
  /// The number of the CUDA card. Nothing for a CPU.
  [[nodiscard]] virtual std::optional<int> card() = 0;
  /// The stream of the kernels, for which the owner of a borrowed array must make it ready.
  [[nodiscard]] virtual ForeignStream stream() = 0;
  /// Makes ready for that stream all that the default stream has now.
  virtual void follow_default_stream() = 0;

  [[nodiscard]] virtual Handle open(const std::string& address, const Words& options) = 0;
  virtual void let_go_of(const std::string& file) = 0;
  [[nodiscard]] virtual Handle copy_from_host(const Buffer& array) = 0;
  [[nodiscard]] virtual Handle borrow_from_device(const Buffer& array) = 0;

  /// Arguments without a keyword have an empty one, and come first.
  [[nodiscard]] virtual Item call(const std::string& path,
                                  const std::vector<std::pair<std::string, Item>>& arguments) = 0;
  [[nodiscard]] virtual Item operate(const std::string& symbol, const Item& a, const Item& b) = 0;
  [[nodiscard]] virtual Item subscript(const Item& array, const Item& key) = 0;
  [[nodiscard]] virtual Item assign(const Item& array, const Item& key, const Item& value) = 0;
  [[nodiscard]] virtual Item continued(const Item& rounds, Index count, const Item& sources) = 0;
  [[nodiscard]] virtual Index questions() = 0;
  virtual void set_line(int line) = 0;
  /// For the values that those calls compute because a shape depends on them.
  virtual void set_watch(Watch watch) = 0;

  virtual void keep(const std::vector<Handle>& values, std::stop_token stop) = 0;
  [[nodiscard]] virtual std::vector<Buffer> copy_to_host(const std::vector<Handle>& values,
                                                         std::stop_token stop) = 0;
  /// From here on, `value` may share its memory with the receiver.
  [[nodiscard]] virtual Buffer lend(const Handle& value, ForeignStream stream, std::stop_token stop) = 0;
  /// A single result may have no name. Returns the report, as JSON.
  [[nodiscard]] virtual std::string save(const std::string& address, const Results& results,
                                         const Words& options, std::stop_token stop) = 0;
  virtual void note_host_call(const std::string& name) = 0;

  [[nodiscard]] virtual bool has(const std::string& path) const = 0;
  [[nodiscard]] virtual std::vector<Function> functions() const = 0;
};

/// What the command line of `h5crunch run` says.
struct Script {
  std::shared_ptr<Session> session;
  std::string path;
  std::vector<std::pair<std::string, Item>> given{};
  Words saved{};
  /// False if the script is run only for what it prints and writes itself.
  bool has_results = true;
};

/// What became of a script. If it failed, the user has been told why.
struct Ending {
  Results results{};
  int exit_code = 0;
};

using RunScript = std::function<Ending(Script)>;

}  // namespace crunch::session
