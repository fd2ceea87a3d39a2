#!/usr/bin/env python3
"""Times a sum over a detector's frames, stored with each codec, beside a script with h5py and hdf5plugin.

The frames are Poisson counts in uint16, one to a chunk, and come from the page cache. A rate is the decoded
bytes over the time for which the reading stage was busy. The rates of one thread are taken on a part of the
file. Each figure is the median of the repeats.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin
import numpy as np

FRAME = (1024, 1024)
FRAME_BYTES = 2 * FRAME[0] * FRAME[1]
DIFFERENT_FRAMES = 8
CODECS: dict[str, Any] = {
    "plain": {},
    "bitshuffle-lz4": hdf5plugin.Bitshuffle(cname="lz4"),
    "bitshuffle-zstd": hdf5plugin.Bitshuffle(cname="zstd"),
    "bitshuffle": hdf5plugin.Bitshuffle(cname="none"),
    "gzip": {"shuffle": True, "compression": 4},
    "gzip-fletcher32": {"shuffle": True, "compression": 4, "fletcher32": True},
    "lz4": {"shuffle": True, **hdf5plugin.LZ4()},
    "zstd": {"shuffle": True, **hdf5plugin.Zstd()},
    "blosc": hdf5plugin.Blosc(),
    "lzf": {"shuffle": True, "compression": "lzf"},
}


def write_frames(path: Path, codec: str, frames: int) -> None:
    """The counts fall from about 100 at the centre to 0.3 in the corners, as in scattering."""
    y, x = np.indices(FRAME) - FRAME[0] // 2
    counts = np.random.default_rng(0).poisson(100 / (1 + (x**2 + y**2) / 40**2), (DIFFERENT_FRAMES, *FRAME))
    with h5py.File(path, "w") as file:
        dataset = file.create_dataset("x", (frames, *FRAME), "u2", chunks=(1, *FRAME), **CODECS[codec])
        dataset[:DIFFERENT_FRAMES] = counts
        file.flush()
        stored = [dataset.id.read_direct_chunk((i, 0, 0)) for i in range(DIFFERENT_FRAMES)]
        for i in range(DIFFERENT_FRAMES, frames):
            skipped_filters, chunk = stored[i % DIFFERENT_FRAMES]
            dataset.id.write_direct_chunk((i, 0, 0), chunk, skipped_filters)


def peer(path: Path, on_gpu: bool) -> None:
    """It reads into a buffer that it reuses, which on a GPU is pinned, and prints the time of those reads."""
    slab = 32 if on_gpu else 1
    if on_gpu:
        import cupy
        import cupyx
    library = cupy if on_gpu else np
    buffer = (cupyx.empty_pinned if on_gpu else np.empty)((slab, *FRAME), "u2")
    total = library.zeros(FRAME, "u8")
    reading = 0.0
    with h5py.File(path, rdcc_nbytes=0) as file, h5py.File(path.with_name("peer.h5"), "w") as out:
        dataset = file["x"]
        for first in range(0, len(dataset), slab):
            start = time.perf_counter()
            dataset.read_direct(buffer, np.s_[first : first + slab])
            reading += time.perf_counter() - start
            total += cupy.asarray(buffer, blocking=True).sum(axis=0) if on_gpu else buffer[0]
        out["result"] = total.get() if on_gpu else total
        print(json.dumps({"seconds": {"read": reading}, "bytes_in": dataset.nbytes}))


def timed(command: list[Any], repeats: int) -> tuple[float, float]:
    """The seconds of the whole process, and its rate of reading in GB/s."""
    seconds, rates = [], []
    for _ in range(repeats):
        start = time.perf_counter()
        report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
        seconds.append(time.perf_counter() - start)
        rates.append(report["bytes_in"] / report["seconds"]["read"] / 1e9)
    return statistics.median(seconds), statistics.median(rates)


def compare(arguments: argparse.Namespace, folder: Path, codec: str) -> None:
    frames = 32 * max(1, round(arguments.size * 2**30 / FRAME_BYTES / 32))
    path = folder / "in.h5"
    write_frames(path, codec, frames)

    def ours(part: str, *options: str) -> tuple[float, float]:
        job = [
            arguments.program,
            "eval",
            "sum(x, axis=0)",
            f"x={path}:/x[{part}]",
            "--device",
            arguments.device,
        ]
        return timed(
            [*job, "-o", folder / "out.h5", "--force", "--json", "--quiet", *options], arguments.repeats
        )

    alone = ours(f":{max(32, frames // 16)}", "--threads", "1")[1]
    seconds, rate = ours(":")
    ratio = frames * FRAME_BYTES / path.stat().st_size
    print(f"{codec:<16} {ratio:6.2f} {seconds:8.2f} {rate:8.1f} {alone:12.2f}", flush=True)
    if codec not in arguments.peer_codecs.split(","):
        return
    script, its_rate = timed([sys.executable, __file__, "--as-peer", path, "--device", arguments.device], 1)
    whole_alone = ours(":", "--threads", "1")[0]
    subprocess.run(
        [arguments.program, "diff", folder / "out.h5:/result", folder / "peer.h5:/result"], check=True
    )
    print(f"  script {script:.2f} s, reading {its_rate:.2f} GB/s; h5crunch on one thread {whole_alone:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path(__file__).parent.parent / "build" / "h5crunch")
    parser.add_argument("--device", choices=["gpu", "cpu"], default="gpu")
    parser.add_argument("--folder", type=Path, help="where the files go")
    parser.add_argument("--size", type=float, default=8, help="of the decoded frames, in GiB")
    parser.add_argument("--codecs", default=",".join(CODECS))
    parser.add_argument("--peer-codecs", default="bitshuffle-lz4", help="those that the script reads too")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--as-peer", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.as_peer:
        peer(arguments.as_peer, arguments.device == "gpu")
        return
    print(f"{'codec':<16} {'ratio':>6} {'whole, s':>8} {'GB/s':>8} {'one thread':>12}")
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        for codec in arguments.codecs.split(","):
            compare(arguments, Path(folder), codec)


if __name__ == "__main__":
    main()
