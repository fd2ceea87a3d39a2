#include "engine/job/verify.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "base/sys/failure.hpp"
#include "base/sys/stop.hpp"
#include "engine/graph/fused_calls.hpp"

namespace crunch::job {
namespace {

/// A `part` of an array whose elements are stored as `element`.
graph::Values values_in(const sys::FileArray& array, Element element, const Region& part) {
  std::vector<std::byte> bytes(part.size() * element.bytes());
  if (!bytes.empty()) array.read(select(part), bytes.data());
  return graph::load_values(bytes, element);
}

/// A `part` of an input that has kept its integer or boolean `type`.
graph::Values exact_values_in(const Input& input, Type type, const Region& part) {
  std::vector<std::byte> bytes(part.size() * type.bytes());
  sys::ThreadPool this_thread(1);
  input.datasets[0]->read(part, bytes.data(), this_thread);
  if (type.is_boolean()) {
    for (std::byte& truth : bytes) truth = std::byte{truth != std::byte{0}};
  }
  return graph::load_values(bytes, element_of(type));
}

/// As the kernel saw them. A step such as `argmax` or a copy is checked without any tolerance.
graph::Values rounded_for(Type type, graph::Values values) {
  for (c128& value : values) {
    for (double* part : {&value.re, &value.im}) {
      // Without `volatile`, GCC 12 drops the rounding of a vectorised pair.
      const volatile auto single = static_cast<float>(*part);
      if (!type.is_double) *part = single;
    }
  }
  return values;
}

class Verifier {
 public:
  Verifier(const Schedule& schedule, const Evidence& evidence) : schedule_(schedule), evidence_(evidence) {}

  /// Whether several such items may be in memory at once. A large one is read in parts, as the reference
  /// asks.
  [[nodiscard]] bool is_small(const SampledItem& item) const {
    constexpr Index most_elements = 1 << 18;
    const graph::Grid& grid = call_of(item).node->grid();
    Index elements = 0;
    for (const auto* arrays : {&grid.operands, &grid.results}) {
      for (const graph::Binding& array : *arrays) elements += array.part(item.region).size();
    }
    return elements <= most_elements;
  }

  /// The check of a chain launches kernels, which is for the main thread.
  [[nodiscard]] bool suits_any_thread(const SampledItem& item) const {
    return is_small(item) && graph::chained_calls_of(*call_of(item).node) == nullptr;
  }

  [[nodiscard]] Verdict check(const SampledItem& item) {
    sys::throw_if_stopped();
    if (has_failed_at(item)) return {.items = 1};
    const graph::Deviation deviation = call_of(item).node->verify(sample_of(item));
    if (deviation.error() > deviation.tolerance) {
      throw sys::Failure(sys::ExitCode::mismatch,
                         fmt::format("--verify failed: item {} of {} has a relative error of {:.2g}, and "
                                     "{:.2g} is allowed; nothing was published",
                                     to_string(graph::batch_of(item.region).start), call_of(item).name,
                                     deviation.error(), deviation.tolerance));
    }
    return {deviation.error(), deviation.tolerance, 1, deviation.values};
  }

 private:
  [[nodiscard]] const graph::Call& call_of(const SampledItem& item) const {
    return schedule_.graph.calls()[item.step->call.value()];
  }

  [[nodiscard]] bool has_failed_at(const SampledItem& item) const {
    const auto& outcomes = call_of(item).node->grid().outcomes;
    if (!outcomes) return false;
    const Region part = outcomes->part(item.region);
    std::vector<Outcome> found(part.size());
    evidence_.map.outcomes(evidence_.partial, item.step->call.value())
        .read(select(part), reinterpret_cast<std::byte*>(found.data()));
    return std::ranges::any_of(found, [](Outcome outcome) { return has_failed(outcome); });
  }

  [[nodiscard]] graph::Sample sample_of(const SampledItem& item) {
    const std::scoped_lock lock(reading_);
    const graph::Call& call = call_of(item);
    const graph::Grid& grid = call.node->grid();
    graph::Sample sample{{}, {}, item.region};
    for (std::size_t i = 0; i < call.operands.size(); ++i)
      sample.inputs.push_back(array_at(item, call.operands[i], grid.operands[i], item.operand_offsets[i]));
    for (std::size_t i = 0; i < call.results.size(); ++i)
      sample.results.push_back(array_at(item, call.results[i], grid.results[i], item.result_offsets[i]));
    return sample;
  }

  [[nodiscard]] graph::ItemArray array_at(const SampledItem& item, graph::ValueId value,
                                          const graph::Binding& binding, Index offset) const {
    const Region part = binding.part(item.region);
    graph::ItemArray array{part.count, {}};
    if (offset != in_other_file) {
      array.values = [copy = evidence_.capture.copy_of(item, offset, binding), type = binding.type](
                         const Region& region) { return values_in(copy, element_of(type), region); };
    } else if (const auto number = schedule_.input_of(value)) {
      const Input& input = evidence_.inputs.streamed()[*number];
      const bool is_read_twice = !is_small(item) && std::ranges::count(call_of(item).operands, value) > 1;
      for (DatasetSource* dataset : input.datasets)
        dataset->expect(is_read_twice ? whole(binding.shape) : part, {.spill_path = evidence_.spill_path},
                        {});
      array.values = [&input, part, type = binding.type](const Region& region) {
        if (!type.is_floating()) return exact_values_in(input, type, part.part(region));
        return rounded_for(type, input.values(part.part(region)));
      };
    } else {
      array.values = [this, value, part = part.within(schedule_.held(value))](const Region& region) {
        return read_back(value, part.part(region));
      };
    }
    return is_small(item) ? graph::array_of(part.count, array.values(whole(part.count))) : array;
  }

  [[nodiscard]] graph::Values read_back(graph::ValueId value, const Region& part) const {
    const Element element = evidence_.map.element(value);
    const auto plane = [&](int number) {
      return values_in(evidence_.map.elements(evidence_.partial, value, number), element, part);
    };
    graph::Values values = plane(0);
    if (element.is_complex || !schedule_.graph.value(value).type.is_complex) return values;
    const graph::Values imaginary = plane(1);
    for (std::size_t i = 0; i < values.size(); ++i) values[i].im = imaginary[i].re;
    return values;
  }

  const Schedule& schedule_;
  const Evidence& evidence_;
  /// A dataset expects one item at a time.
  std::mutex reading_;
};

}  // namespace

Verdict& Verdict::operator+=(const Verdict& other) {
  error = std::max(error, other.error);
  tolerance = std::max(tolerance, other.tolerance);
  items += other.items;
  values += other.values;
  return *this;
}

Verdict verify(const Schedule& schedule, const Evidence& evidence, sys::ThreadPool& pool) {
  Verifier verifier(schedule, evidence);
  const std::vector<const SampledItem*> items = evidence.capture.complete_items();
  std::vector<Verdict> verdicts(items.size());
  pool.for_each(std::ssize(items), [&](Index i) {
    if (verifier.suits_any_thread(*items[i])) verdicts[i] = verifier.check(*items[i]);
  });
  Verdict all;
  for (std::size_t i = 0; i < items.size(); ++i)
    all += verifier.suits_any_thread(*items[i]) ? verdicts[i] : verifier.check(*items[i]);
  return all;
}

}  // namespace crunch::job
