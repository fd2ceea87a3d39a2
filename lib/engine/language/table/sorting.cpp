#include "engine/language/array_manipulation.hpp"
#include "engine/language/function_table.hpp"
#include "engine/language/order.hpp"

namespace crunch::language {
namespace {

/// Every `kind` gets the same sort.
Definition sorting(const std::string& name, const char* help, decltype(&sorted) sort) {
  return {name + "(a, axis=-1, kind=None, !order=None, stable=None)", help, [=](const Given& given) {
            if (!given["kind"].is_none()) {
              std::ignore = one_of<bool>(
                  given["kind"],
                  {{"'stable'", true}, {"'mergesort'", true}, {"'quicksort'", false}, {"'heapsort'", false}});
              if (!given["stable"].is_none()) throw InputError("kind and stable exclude each other");
            }
            const Array a = given.array("a");
            if (given["axis"].is_none()) return sort(reshaped(a, {a.size()}), 0);
            return sort(a, axis_within(given["axis"].integer(), a.rank()));
          }};
}

/// NumPy leaves open how the elements lie on either side of `kth`, so a sort is such a partition.
Definition partitioning(const std::string& name, const char* help, const std::string& sort) {
  return {name + "(a, kth, axis=-1, !kind='introselect', !order=None)", help, [=](const Given& given) {
            const Array a = given.array("a");
            const Index length = given["axis"].is_none() ? a.size() : a.extent(given["axis"].integer());
            for (const Index place : given["kth"].integers()) {
              if (place < -length || place >= length) throw InputError("kth must lie within the axis");
            }
            return called(given.builder, sort, {a, given["axis"]});
          }};
}

}  // namespace

Chapter sorting_chapter() {
  return {"Sorting",
          {sorting("sort", "In rising order along an axis, with NaN last", sorted),
           sorting("argsort", "The places that would sort an axis. Equal values keep their order",
                   sorting_places),
           partitioning(
               "partition",
               "With the lesser values before the place kth, and the others after it. Both sides are sorted",
               "sort"),
           partitioning("argpartition", "The places that would do that", "argsort")}};
}

}  // namespace crunch::language
