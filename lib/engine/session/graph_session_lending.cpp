// How a GraphSession shares arrays on the device with other libraries.

#include "engine/session/buffers.hpp"
#include "engine/session/direct_array.hpp"
#include "engine/session/guarded_steps.hpp"
#include "engine/session/held_array.hpp"

namespace crunch::session {
namespace {

/// The receiver's kernels may still be using `memory` when it lets go of it.
std::shared_ptr<std::byte> lent_to(ForeignStream stream, std::shared_ptr<std::byte> memory) {
  std::byte* const data = memory.get();
  return {data, [stream, memory = std::move(memory)](std::byte* /*data*/) mutable {
            between_turns([stream, memory = std::move(memory)] {
              if (SharedDevice* const shared = SharedDevice::running())
                stream::run_after_stream(shared->device().queue(), stream);
            });
          }};
}

}  // namespace

std::optional<int> GraphSession::card() {
  if (!stream::Device::is_gpu()) return std::nullopt;
  return computing({}, [&] { return stream::card_of(store_.shared_device().device().queue()); });
}

ForeignStream GraphSession::stream() {
  return computing({}, [&] { return stream::stream_of(store_.shared_device().device().queue()); });
}

void GraphSession::follow_default_stream() {
  computing({}, [&] { stream::run_after_stream(store_.shared_device().device().queue(), default_stream); });
}

Handle GraphSession::borrow_from_device(const Buffer& array) {
  return recording([&] {
    return suits_kernels(array) ? DirectArray::borrowing(shared_from_this(), array)
                                : handle_for(graph().add_borrowed(array));
  });
}

std::shared_ptr<std::byte> GraphSession::elements_to_lend(const Handle& value) {
  if (auto* const direct = dynamic_cast<DirectArray*>(value.get());
      direct != nullptr && direct->belongs_to(*this)) {
    if (std::shared_ptr<std::byte> elements = direct->elements_to_lend()) return elements;
  }
  require_no_half(*value);
  std::shared_ptr<Stored> stored = elements_of({value})[0];
  HeldArray& array = own(value);
  const graph::ValueId id = array.computed();
  // The receiver may write to it. If nothing else needs the value, it becomes the receiver's without a
  // copy, and the array is from then on one that we have borrowed.
  if (!stored->is_borrowed()) {
    if (stored->place() == Place::device && graph().wants(id) == 1 && graph().builder().graph().origin(id)) {
      language::Array input = graph().turn_into_input(id).in_units(array.object().array.units);
      input.arrangement = array.object().array.arrangement;
      array.refer_to(input);
    } else {
      stored = stored->copied_to(Place::device);
    }
  }
  return stored->memory();
}

Buffer GraphSession::lend(const Handle& value, ForeignStream stream, std::stop_token stop) {
  return computing(stop, [&] {
    std::shared_ptr<std::byte> elements = elements_to_lend(value);
    if (stream != no_stream) store_.shared_device().run_before(stream);
    return Buffer{lent_to(stream, std::move(elements)), value->type(), value->shape(),
                  dense_strides(value->shape())};
  });
}

}  // namespace crunch::session
