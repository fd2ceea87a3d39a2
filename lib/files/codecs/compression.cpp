#include "files/codecs/compression.hpp"

#include <cctype>

#include "base/sys/parse.hpp"
#include "files/codecs/bitshuffle.hpp"

namespace crunch::h5 {
namespace {

unsigned compression_level(std::string_view text, Index least, Index most) {
  const Index level = parse_integer(text);
  if (level < least || level > most)
    throw InputError("the level must be from " + std::to_string(least) + " to " + std::to_string(most));
  return static_cast<unsigned>(level);
}

std::vector<Filter> after_shuffle(int id, std::vector<unsigned> parameters) {
  return {{.id = filter_id::shuffle}, {.id = id, .parameters = std::move(parameters)}};
}

}  // namespace

std::vector<Filter> parse_compression(std::string_view text) {
  if (text.empty() || std::isalpha(static_cast<unsigned char>(text[0])) == 0) {
    const unsigned level = compression_level(text, 0, 9);
    return level == 0 ? std::vector<Filter>{} : after_shuffle(filter_id::gzip, {level});
  }
  const std::size_t colon = text.find(':');
  const std::string codec = lower_case(text.substr(0, colon));
  const auto level_or = [&](unsigned usual, Index most) {
    return colon == std::string_view::npos ? usual : compression_level(text.substr(colon + 1), 1, most);
  };
  if (codec == "gzip") return after_shuffle(filter_id::gzip, {level_or(4, 9)});
  if (codec == "zstd") return after_shuffle(filter_id::zstd, {level_or(3, 22)});
  if (codec != "lz4" && codec != "bitshuffle")
    throw InputError("'" + codec +
                     "' is no codec that we write; take gzip, zstd, lz4, bitshuffle or a level");
  if (colon != std::string_view::npos) throw InputError(codec + " has no level");
  if (codec == "lz4") return after_shuffle(filter_id::lz4, {0});
  return {{.id = filter_id::bitshuffle, .parameters = {0, static_cast<unsigned>(BitshuffleCompressor::lz4)}}};
}

}  // namespace crunch::h5
