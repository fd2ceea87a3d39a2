#pragma once

namespace crunch::h5 {

/// Lets the library read h5py's LZF filter, unless it has one. The plugin for it finds the library only among
/// a process's global symbols, where ours must not be if h5py may bring its own. The caller holds the
/// library's lock.
void register_lzf();

}  // namespace crunch::h5
