#include "engine/stream/fit.hpp"

#include <fmt/core.h>

#include "base/sys/parse.hpp"
#include "crunch/core/error.hpp"
#include "engine/stream/budget.hpp"

namespace crunch::stream {

void require_fit(const graph::Graph& graph, const graph::Pass& pass, const std::vector<Parts>& reads,
                 Footprint slab, Index memory) {
  const Index decoding = least_decoding_bytes(reads);
  const Index needed = slab.total(1) + decoding;
  if (needed <= memory) return;
  graph::ValueId subject = pass.reads.empty() ? pass.writes[0] : pass.reads[0];
  std::string cause = "one item";
  Index largest = 0;
  for (std::size_t i = 0; i < reads.size() && decoding > slab.total(1); ++i) {
    for (const Source* source : reads[i]) {
      if (source->decode_bytes() <= largest) continue;
      largest = source->decode_bytes();
      subject = pass.reads[i];
      cause = fmt::format("a chunk of the shape {} is decoded whole, and", to_string(source->grain()));
    }
  }
  throw InputError(fmt::format("{}: {} does not fit in {} of memory; it needs --memory {}",
                               graph.value(subject).name, cause, size_text(memory), size_text(needed)));
}

}  // namespace crunch::stream
