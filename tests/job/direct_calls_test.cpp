#include <doctest/doctest.h>

#include <random>

#include "engine/session/direct_array.hpp"
#include "engine/session/graph_session.hpp"
#include "engine/session/turn.hpp"

namespace {

namespace session = crunch::session;
using crunch::Index;
using crunch::Shape;
using session::Handle;
using session::Item;

class SessionWithoutFiles final : public session::GraphSession {
 public:
  using GraphSession::GraphSession;

  Handle open(const std::string& /*address*/, const session::Words& /*options*/) override { return {}; }
  std::string save(const std::string& /*address*/, const session::Results& /*results*/,
                   const session::Words& /*options*/, std::stop_token /*stop*/) override {
    return {};
  }
};

/// Calls a session as a library with arrays on the device does.
class DeviceLibrary {
 public:
  DeviceLibrary() {
    session::SessionOptions options;
    options.job.memory = 256 << 20;
    session_ = std::make_shared<SessionWithoutFiles>(options);
  }
  DeviceLibrary(const DeviceLibrary&) = delete;
  DeviceLibrary& operator=(const DeviceLibrary&) = delete;
  ~DeviceLibrary() {
    const session::Turn turn;
    session::SharedDevice::close();
  }

  /// Floats within `size` of zero, on the device.
  session::Buffer noise(const Shape& shape, float size = 1) {
    std::vector<float> values(crunch::element_count(shape));
    for (float& value : values) value = size * std::uniform_real_distribution<float>(-1, 1)(random_);
    const std::shared_ptr<std::byte> data(std::shared_ptr<void>(),
                                          reinterpret_cast<std::byte*>(values.data()));
    return lend(session_->copy_from_host({data, {}, shape, crunch::dense_strides(shape)}));
  }

  Item borrow(const session::Buffer& array) {
    return {.sort = Item::Sort::array, .array = session_->borrow_from_device(array)};
  }

  Item call(const std::string& path, const session::DirectPlans::Arguments& arguments) {
    return session_->call(path, arguments);
  }

  Item product(const Item& a, const Item& b) { return session_->operate("@", a, b); }

  session::Buffer lend(const Handle& array) { return session_->lend(array, session::default_stream, {}); }

  /// As the graph computes them.
  std::string bytes_of(const Item& array) {
    const session::Buffer copy = session_->copy_to_host({array.array}, {})[0];
    return {reinterpret_cast<const char*>(copy.data.get()), static_cast<std::size_t>(size_of(copy))};
  }

  std::string lent_bytes_of(const Item& array) { return bytes_of(borrow(lend(array.array))); }

 private:
  static Index size_of(const session::Buffer& array) {
    return crunch::element_count(array.shape) * array.type.bytes();
  }

  std::shared_ptr<session::GraphSession> session_;
  std::minstd_rand random_{1};
};

bool is_direct(const Item& array) {
  return dynamic_cast<session::DirectArray*>(array.array.get()) != nullptr;
}

Item whole_number(Index number) { return {.sort = Item::Sort::integer, .whole = number}; }

}  // namespace

TEST_CASE("a call that comes again has the graph's bits for its own operands and options") {
  DeviceLibrary library;
  for (int round = 0; round < 3; ++round) {
    for (const Index segment : {16, 32}) {
      const session::Buffer x = library.noise({3, 256});
      const auto welch = [&] {
        return library.call("scipy.signal.welch",
                            {{"", library.borrow(x)}, {"nperseg", whole_number(segment)}});
      };
      const Item lent = welch();
      const Item computed = welch();
      CHECK(is_direct(lent.items[1]) == (round > 0));
      CHECK(library.lent_bytes_of(lent.items[1]) == library.bytes_of(computed.items[1]));
      CHECK(library.lent_bytes_of(lent.items[0]) == library.bytes_of(computed.items[0]));
      CHECK(lent.items[1].array->axis_names() == computed.items[1].array->axis_names());
      // What was lent is still an array like any other.
      CHECK(library.bytes_of(library.call("numpy.sqrt", {{"", lent.items[1]}})) ==
            library.bytes_of(library.call("numpy.sqrt", {{"", computed.items[1]}})));
    }
  }
}

TEST_CASE("a call that comes again tells one operand that is given twice from two") {
  DeviceLibrary library;
  const Item a = library.borrow(library.noise({8}));
  const Item b = library.borrow(library.noise({8}));
  const std::string zeros(8 * sizeof(float), '\0');
  for (int round = 0; round < 3; ++round) {
    const auto difference = [&](const Item& x, const Item& y) {
      return library.call("numpy.subtract", {{"", x}, {"", y}});
    };
    CHECK(library.lent_bytes_of(difference(a, a)) == zeros);
    CHECK(is_direct(difference(a, b)) == (round > 0));
    CHECK(library.lent_bytes_of(difference(a, b)) != zeros);
    CHECK(library.lent_bytes_of(difference(b, a)) == library.bytes_of(difference(b, a)));
  }
}

TEST_CASE("the operator of a matrix product that comes again is planned as a call is") {
  DeviceLibrary library;
  const session::Buffer a = library.noise({5, 5});
  const session::Buffer b = library.noise({5, 5});
  const std::string of_graph = library.bytes_of(library.product(library.borrow(a), library.borrow(b)));
  const Item again = library.product(library.borrow(a), library.borrow(b));
  CHECK(is_direct(again));
  CHECK(library.lent_bytes_of(again) == of_graph);
  CHECK(library.bytes_of(library.product(library.borrow(a), library.borrow(b))) == of_graph);
  CHECK(library.lent_bytes_of(library.product(library.borrow(b), library.borrow(a))) != of_graph);
}

TEST_CASE("a singular matrix is never lent, however often solve has been called") {
  DeviceLibrary library;
  const Item b = library.borrow(library.noise({5, 4, 1}));
  for (int round = 0; round < 5; ++round) {
    const bool is_singular = round == 3;
    const Item a = library.borrow(library.noise({5, 4, 4}, is_singular ? 0 : 1));
    const Item x = library.call("numpy.linalg.solve", {{"", a}, {"", b}});
    CHECK(is_direct(x) == (round > 0));
    if (is_singular) {
      CHECK_THROWS_WITH(library.lend(x.array), doctest::Contains("could not be factored"));
      CHECK_THROWS_AS(library.lend(x.array), session::Error);
    } else {
      CHECK(library.lent_bytes_of(x) ==
            library.bytes_of(library.call("numpy.linalg.solve", {{"", a}, {"", b}})));
    }
  }
}

TEST_CASE("a call whose shape depends on the operand's elements is recorded each time") {
  DeviceLibrary library;
  for (const float size : {1, 1, 1, 0}) {
    const Item places = library.call("numpy.flatnonzero", {{"", library.borrow(library.noise({8}, size))}});
    CHECK(places.array->shape() == Shape{size == 0 ? 0 : 8});
  }
}
