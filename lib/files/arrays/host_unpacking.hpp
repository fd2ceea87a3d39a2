#pragma once

#include "files/conventions/encoding.hpp"
#include "files/reading/reader.hpp"

// Elements usually cross the bus as they are stored, and the device unpacks them all by one rule. Where the
// rule depends on an element's place (its file, its channel, or whether its chunk was written), the host
// unpacks them to doubles, and leaves the device only the gaps to count and replace.
namespace crunch::h5 {

/// What is left for the device to do with such doubles. Their gaps get the fate of `mark`.
[[nodiscard]] Unpacking rest_of_unpacking(bool is_complex, const GapMark& mark);

/// A mark for these parts of a complex double, with the fate of `mark`.
[[nodiscard]] GapMark mark_of_doubles(const double (&parts)[2], GapMark mark);

/// One double for each number that is `stored`.
[[nodiscard]] std::vector<double> unpack_to_doubles(const Bytes& stored, Unpacking unpacking);

/// Gives each of these real numbers an imaginary part.
[[nodiscard]] std::vector<double> as_complex(const std::vector<double>& reals);

/// Shows what `stored` reads of `dataset` as doubles, with the channels' scales applied, and with gaps where
/// nothing was written if the `encoding` has that. Its arguments must outlive it.
[[nodiscard]] std::unique_ptr<Reader> with_host_unpacking(std::unique_ptr<Reader> stored,
                                                          const Dataset& dataset, const Encoding& encoding,
                                                          Workspace& workspace);

}  // namespace crunch::h5
