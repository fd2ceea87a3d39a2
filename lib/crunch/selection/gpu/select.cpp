#include "crunch/selection/gpu/select_by_digits.hpp"
#include "crunch/selection/gpu/select_by_planes.hpp"
#include "crunch/team/detail/elementwise.hpp"

namespace crunch::detail {
namespace {

/// A few terms are ranked by comparing each with all. The offset is the item's number.
template <class Key>
struct SelectByComparing {
  static constexpr int most_terms = 12;
  static constexpr int registers = 64;

  KeySelection<Key> selection;

  CRUNCH_INLINE void operator()(const Offsets<1>& number) const {
    const Offsets<3> item = selection.items(static_cast<int>(number[0]));
    Key keys[most_terms];
    bool has_nan = false;
    CRUNCH_UNROLL
    for (int i = 0; i < most_terms; ++i) {
      keys[i] = last_key<Key>;
      if (i >= selection.terms) continue;
      keys[i] = selection.order.key(read_only(selection.terms_of(item) + i * selection.stride));
      has_nan |= selection.order.is_nan(keys[i]);
    }
    for (int query = 0; query < selection.queries; ++query) {
      const int rank = selection.rank(item, query, has_nan);
      Key lower = 0;
      Key upper = 0;
      CRUNCH_UNROLL
      for (int i = 0; i < most_terms; ++i) {
        if (i >= selection.terms) break;
        int smaller = 0;
        CRUNCH_UNROLL
        for (const Key other : keys) smaller += other < keys[i] ? 1 : 0;
        if (smaller <= rank) lower = std::max(lower, keys[i]);
        if (smaller <= rank + 1) upper = std::max(upper, keys[i]);
      }
      selection.answer(item, query, lower, upper);
    }
  }
};

template <class Key>
void launch_selection(const ExecutionSpace& space, const KeySelection<Key>& selection,
                      const Machine& machine) {
  const int terms = selection.terms;
  if (terms <= SelectByComparing<Key>::most_terms) {
    return launch_elementwise("crunch::select::comparing", space, coordinates<1>({selection.items.count}),
                              SelectByComparing<Key>{selection});
  }
  if (terms <= SelectByPlanes<Key>::most_terms) {
    const SelectByPlanes<Key> kernel{selection};
    return launch_teams("crunch::select::planes", space, kernel.launch(machine), kernel);
  }
  // Items that lie side by side share sectors. Wide digits save a pass, but take longer to search.
  const bool are_columns = selection.stride != 1;
  const SelectByDigits<Key> kernel{selection, are_columns ? 3 : 0, are_columns || terms <= 4096 ? 8 : 11};
  const int lanes = are_columns || terms > 65536 ? 512 : terms > 4096 ? 128 : terms > 3072 ? 64 : 32;
  launch_teams("crunch::select::digits", space,
               {ceil_div(selection.items.count, 1 << kernel.column_bits), lanes, kernel.scratch_bytes(),
                machine.lane_order},
               kernel);
}

}  // namespace

void select_on_gpu(const ExecutionSpace& space, const Selection& selection, const Machine& machine) {
  with_key(selection.type,
           [&]<class Key>(Key /*zero*/) { launch_selection<Key>(space, {selection}, machine); });
}

}  // namespace crunch::detail
