#pragma once

#include <array>
#include <tuple>

#include "engine/graph/node.hpp"
#include "engine/graph/queue.hpp"

namespace crunch::ops {

/// What a launcher's `bytes` and `reserve` take, for the largest slab.
struct ByItems {
  std::array<Index, 1> operator()(const Region& slab) const { return {graph::items_in(slab)}; }
};

struct ByItemsAndTerms {
  std::array<Index, 2> operator()(const Region& slab) const {
    return {graph::items_in(slab), slab.count.back()};
  }
};

/// The same `Extents`, for a launcher that takes all its memory by `allocate_work`.
template <class Extents>
struct OnlyWork : Extents {
  static constexpr bool is_only_work = true;
};

/// A launcher as a Kernel. `Owner` is the node, and its `launch(launcher, space, slab)` hands over the
/// arrays.
template <class Launcher, class Owner, class Extents>
class LauncherKernel final : public graph::Kernel {
 public:
  template <class... Arguments>
  LauncherKernel(const Owner& owner, Extents extents, const Arguments&... arguments)
      : owner_(owner), extents_(extents), launcher_(arguments...) {}

  [[nodiscard]] Index bytes(const Region& largest) const override {
    if constexpr (has_work_space) {
      return std::apply([&](const auto&... extent) { return launcher_.bytes(extent...); }, extents_(largest));
    } else {
      return 0;
    }
  }

  [[nodiscard]] Index work_bytes(const Region& largest) const override {
    return is_only_work ? bytes(largest) : 0;
  }

  void reserve(const Queue& queue, const Region& largest) override {
    if constexpr (has_work_space) {
      std::apply([&](const auto&... extent) { launcher_.reserve(queue.space, extent...); },
                 extents_(largest));
    }
  }

  void run(const Queue& queue, const graph::Slab& slab) const override {
    owner_.launch(launcher_, queue.space, slab);
  }

  [[nodiscard]] std::span<std::byte> carry([[maybe_unused]] Index items) const override {
    if constexpr (has_carry) {
      return launcher_.carry(items);
    } else {
      return {};
    }
  }

  [[nodiscard]] Index piece_width() override {
    if constexpr (has_tree) {
      return tree_items(1) * launcher_.tree().width();
    } else {
      return 0;
    }
  }

  void share([[maybe_unused]] graph::Range blocks, [[maybe_unused]] const PieceCopy& send) override {
    if constexpr (has_tree) launcher_.tree().share(blocks.start, blocks.start + blocks.count, send);
  }

  void join([[maybe_unused]] const Queue& queue, [[maybe_unused]] Index items,
            [[maybe_unused]] graph::Range blocks, [[maybe_unused]] const PieceCopy& receive) override {
    if constexpr (has_tree) {
      launcher_.tree().join(queue.space, tree_items(items), blocks.start, blocks.start + blocks.count,
                            receive);
    }
  }

  [[nodiscard]] std::string describe() const override { return launcher_.describe(); }

 private:
  static constexpr bool has_work_space = requires { &Launcher::reserve; };
  static constexpr bool is_only_work = requires { Extents::is_only_work; };
  static constexpr bool has_carry = requires { &Launcher::carry; };
  static constexpr bool has_tree = requires { &Launcher::tree; };

  /// One item of a launcher may be several of its tree, as the bins of a cross spectrum are.
  [[nodiscard]] Index tree_items(Index items) {
    const Index bytes_of_one = std::ssize(launcher_.tree().carry(1));
    return bytes_of_one == 0 ? 0 : std::ssize(launcher_.carry(items)) / bytes_of_one;
  }

  const Owner& owner_;
  Extents extents_;
  Launcher launcher_;
};

/// The kernel of `owner`: a `Launcher<T>(arguments...)` for the `T` that `type` names.
template <template <class> class Launcher, class Owner, class Extents, class... Arguments>
[[nodiscard]] std::unique_ptr<graph::Kernel> kernel_of(const Owner& owner, Type type, Extents extents,
                                                       const Arguments&... arguments) {
  return with_type(type, [&](auto zero) -> std::unique_ptr<graph::Kernel> {
    return std::make_unique<LauncherKernel<Launcher<decltype(zero)>, Owner, Extents>>(owner, extents,
                                                                                      arguments...);
  });
}

}  // namespace crunch::ops
