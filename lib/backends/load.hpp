#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backends/entry.hpp"

// Picks a back end by the machine alone, never by the job, since the bits depend on the choice.
namespace crunch::backends {

enum class Device { cpu, gpu };

/// Whether later libraries of the process, such as HDF5's filters, see those that the back end brings. In
/// Python they must not: h5py has another HDF5, and NumPy another OpenBLAS.
enum class Symbols { own, shared };

/// The value of --device among the `words` of a command line.
[[nodiscard]] std::optional<std::string_view> device_option(const std::vector<std::string_view>& words);

/// The device that `word` names, or else H5CRUNCH_DEVICE. Throws InputError for any but "cpu" and "gpu".
[[nodiscard]] std::optional<Device> wanted_device(std::optional<std::string_view> word);

/// The best back end for the wanted device, or else for the GPU if there is one, or else for the CPU. Throws
/// SystemError if that device can't be used. An installation for the CPU alone doesn't look for a card.
[[nodiscard]] const Entry& load(std::optional<Device> wanted, Symbols symbols = Symbols::own);

/// For work that needs no device. It never starts CUDA.
[[nodiscard]] const Entry& load_for_host(Symbols symbols = Symbols::own);

/// The version, the installed back ends, the card, and the back end that a job would get.
[[nodiscard]] std::string describe();

}  // namespace crunch::backends
