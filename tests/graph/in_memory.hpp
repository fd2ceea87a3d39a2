#pragma once

#include <cstring>
#include <map>
#include <random>

#include "base/sys/strided_copy.hpp"
#include "engine/stream/flow.hpp"

// Runs a graph on arrays in memory.
namespace crunch::test {

class MemoryArray final : public stream::Source {
 public:
  explicit MemoryArray(const graph::Value& value)
      : shape_(value.shape), type_(value.type), bytes_(element_count(shape_) * type_.bytes()) {}

  [[nodiscard]] const Shape& shape() const override { return shape_; }
  [[nodiscard]] Element element() const override { return element_of(type_); }
  [[nodiscard]] const std::vector<std::byte>& bytes() const { return bytes_; }

  void read(const Region& region, std::byte* out, sys::ThreadPool& /*pool*/) const override {
    sys::strided_copy(bytes_.data() + offset_of(region.start, strides()), strides(), out,
                      sys::byte_strides(region.count, type_.bytes()), region.count, type_.bytes());
  }

  void write(const Region& region, const std::byte* in) {
    sys::strided_copy(in, sys::byte_strides(region.count, type_.bytes()),
                      bytes_.data() + offset_of(region.start, strides()), strides(), region.count,
                      type_.bytes());
  }

  void set(Index i, c128 value) {
    graph::store_values({value}, element(), bytes_.data() + i * type_.bytes());
  }

  /// The `part` of it, as a node's `verify` takes it.
  [[nodiscard]] graph::ItemArray item(const Region& part) const {
    const graph::Values all = graph::load_values(bytes_, element());
    return graph::array_of(part.count, graph::array_of(shape_, all).values(part));
  }

 private:
  [[nodiscard]] Shape strides() const { return sys::byte_strides(shape_, type_.bytes()); }

  Shape shape_;
  Type type_;
  std::vector<std::byte> bytes_;
};

/// Holds every value of a graph. The inputs begin as noise.
class InMemory final : public stream::Sink {
 public:
  explicit InMemory(const graph::Graph& graph) : graph_(graph) {
    std::mt19937 random(1);
    std::normal_distribution<double> normal;
    for (graph::ValueId value = 0; value < graph.value_count(); ++value)
      arrays.emplace_back(graph.value(value));
    for (const graph::ValueId input : graph.inputs()) {
      for (Index i = 0; i < element_count(arrays[input].shape()); ++i)
        arrays[input].set(i, {normal(random), normal(random)});
    }
  }

  [[nodiscard]] const graph::Graph& graph() const { return graph_; }

  void run(Index memory) {
    static sys::ThreadPool pool(3);
    static const auto* device = new stream::Device(pool);
    for (const graph::Pass& pass : graph::cut_into_passes(graph_, {memory})) {
      std::vector<stream::Parts> reads;
      for (const graph::ValueId value : pass.reads) reads.push_back({&arrays[value]});
      stream::Flow flow(graph_, pass, reads, *device, pool, {pass.grid.region(), memory});
      flow.allocate();
      stream::StageSeconds seconds;
      flow.run(flow.take_up({0, {pass.grid.region()}}), *this, seconds);
    }
    stream::Device::release_buffers();
  }

  void write(graph::ValueId value, int /*plane*/, const Region& region, const std::byte* elements) override {
    arrays[value].write(region, elements);
  }

  void write_outcomes(graph::CallId /*call*/, const Region& region,
                      std::span<const Outcome> outcomes) override {
    for (Index i = 0; i < std::ssize(outcomes); ++i) {
      if (has_failed(outcomes[i]))
        failed.push_back(region.part({unravel(i, region.count), region.count}).start);
    }
  }

  void show(double /*done*/) override { ++slabs; }

  std::vector<MemoryArray> arrays;
  std::vector<Shape> failed;
  Index slabs = 0;

 private:
  graph::Graph graph_;
};

}  // namespace crunch::test
