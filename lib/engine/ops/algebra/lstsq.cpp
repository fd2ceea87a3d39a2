#include "engine/ops/algebra/lstsq.hpp"

#include "crunch/arrays/elementwise.hpp"
#include "crunch/eigen/lstsq.hpp"
#include "engine/graph/queue.hpp"
#include "engine/ops/algebra/eigen.hpp"
#include "engine/ops/algebra/right_sides.hpp"
#include "engine/ops/arrays/moving_node.hpp"
#include "engine/references/algebra/decompositions.hpp"

namespace crunch::ops {
namespace {

struct Systems {
  Items a;
  Items b;
  Items x;
  Items ranks;
  LstsqOptions options;
};

template <class T>
class LstsqKernel final : public graph::Kernel {
 public:
  LstsqKernel(const Systems& systems, const graph::Binding& a)
      : systems_(systems), a_(a), lstsq_(systems.options) {}

  [[nodiscard]] Index bytes(const Region& largest) const override {
    return lstsq_.bytes(graph::items_in(largest), matrices_in(a_, largest));
  }

  void reserve(const Queue& queue, const Region& largest) override {
    lstsq_.reserve(queue.space, graph::items_in(largest), matrices_in(a_, largest));
    factored_ = {};
  }

  void run(const Queue& queue, const graph::Slab& slab) const override {
    const auto a = systems_.a.view<const T>(slab.operands[0], slab.region);
    const auto b = as_matrices(systems_.b.view<const T>(slab.operands[1], slab.region), systems_.b);
    const LstsqResults<T> results{as_matrices(systems_.x.view<T>(slab.results[0], slab.region), systems_.x),
                                  systems_.ranks.view<double>(slab.results[1], slab.region), slab.outcomes};
    const std::pair part(slab.call, a_.part(slab.region));
    const bool is_factored = std::exchange(factored_, part) == part && slab.call != nullptr;
    is_factored ? lstsq_.again(queue.space, a, b, results) : lstsq_(queue.space, a, b, results);
    // The launcher writes the ranks as doubles. Each becomes an integer in its place.
    convert_array(queue.space, any_array(slab.results[1], dtype::float64),
                  any_array(slab.results[1], dtype::int64));
  }

  [[nodiscard]] std::string describe() const override { return lstsq_.describe(); }

 private:
  const Systems& systems_;
  const graph::Binding& a_;
  Lstsq<T> lstsq_;
  /// The call of the last slab, and its part of A.
  mutable std::pair<const void*, Region> factored_;
};

class LstsqNode final : public graph::Node {
 public:
  LstsqNode(const Value& a_value, const Value& b_value, const LstsqSettings& settings, Messages& messages)
      : type_(promoted(a_value.type, b_value.type)) {
    auto& [a, b, x, ranks, options] = systems_;
    a = matrices_of(require_dense(a_value), {-2, -1}, settings.column_major, messages);
    require_decomposable(a);
    b = right_hand_sides(a, require_dense(b_value), settings.vectors, settings.column_major, messages);
    const Shape batch = broadcast_batches({a, b});
    options = {.rows = a.extent(0),
               .n = a.extent(1),
               .columns = b.axes.size() == 2 ? b.extent(1) : 1,
               .rcond = settings.rcond.value_or(default_rcond(a)),
               .shares_matrices = element_count(a.batch()) < element_count(batch)};
    Shape item{options.n, options.columns};
    item.resize(b.axes.size());
    x = result_items(batch, item, settings.column_major);
    ranks = result_items(batch, {});
    grid_ = fallible_grid({a, b}, {x, ranks}, type_);
    grid_.results[1].type = dtype::int64;
  }

  [[nodiscard]] std::string settings() const override {
    return to_string({systems_.a.axes[0], std::ssize(systems_.b.axes)}) +
           exact_text(systems_.options.rcond.value());
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return with_type(type_, [&]<class T>(T) -> std::unique_ptr<graph::Kernel> {
      return std::make_unique<LstsqKernel<T>>(systems_, grid_.operands[0]);
    });
  }

  void name_axes(const std::vector<Axes>& operands, std::vector<Axes>& results) const override {
    systems_.x.name_axes(results[0],
                         {systems_.a.axis_among(operands[0], 1), operands[1][systems_.b.axes.back()]});
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    return reference::check_least_squares(
        systems_.a.matrix(item.inputs[0]), systems_.x.matrix(item.results[0]),
        systems_.b.matrix(item.inputs[1]), systems_.options.rcond.value(), type_.is_double);
  }

 private:
  Type type_;
  Systems systems_;
};

}  // namespace

double default_rcond(const Items& a) { return usual_rcond(a.extent(0), a.extent(1)); }

NodePointer make_lstsq(const Value& a, const Value& b, const LstsqSettings& settings, Messages& messages) {
  return std::make_unique<LstsqNode>(a, b, settings, messages);
}

}  // namespace crunch::ops
