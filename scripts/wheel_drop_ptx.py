"""Takes the PTX out of a GPU's back end, in place. scripts/wheel runs it.

Kokkos has nvcc put PTX beside the machine code, for later generations of cards. The launcher never loads a
back end for those, and the PTX is half of the library's size in a wheel. nvprune can't read a linked library.
"""

import re
import struct
import subprocess
import sys
from pathlib import Path

# A fat binary has a magic number, a version, the length of this header, and that of its entries.
FAT_BINARY = struct.Struct("<IHHQ")
MAGIC = 0xBA55ED50
# An entry has a kind, a version, the length of its header, and that of its code.
ENTRY = struct.Struct("<HHIQ")
PTX = 1


def without_ptx(entries: bytes) -> bytes:
    kept, place = b"", 0
    while place < len(entries):
        kind, _, header, code = ENTRY.unpack_from(entries, place)
        if kind != PTX:
            kept += entries[place : place + header + code]
        place += header + code
    return kept


def main() -> None:
    library = Path(sys.argv[1])
    sections = subprocess.check_output(["readelf", "--sections", "--wide", library], text=True)
    ((start, size),) = re.findall(r" \.nv_fatbin +\w+ +\w+ (\w+) (\w+)", sections)
    data = bytearray(library.read_bytes())
    place, end = int(start, 16), int(start, 16) + int(size, 16)
    while place < end:
        magic, version, header, length = FAT_BINARY.unpack_from(data, place)
        if (magic, version) != (MAGIC, 1):
            sys.exit(f"error: {library} has device code in an unknown format")
        entries = slice(place + header, place + header + length)
        kept = without_ptx(bytes(data[entries]))
        # All addresses stay as they are, and the zeros take no room in a wheel.
        FAT_BINARY.pack_into(data, place, magic, version, header, len(kept))
        data[entries] = kept.ljust(length, b"\0")
        place = entries.stop + -entries.stop % 8
    library.write_bytes(data)


if __name__ == "__main__":
    main()
