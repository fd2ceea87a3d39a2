"""The jobs that read many files as one array."""

import io
import shutil
from pathlib import Path

import h5py
import numpy as np

from .bench import Bench, peak_and_seconds
from .inputs import noise, write_contiguous


def write_parts(folder: Path, count: int, shape: tuple[int, ...], stamped: bool) -> None:
    """Stamped files each have a number of their own in an attribute, so that their metadata differs."""
    mark = np.int64(0x0123456789ABCDEF)
    with h5py.File(image := io.BytesIO(), "w") as file:
        file.create_dataset("x", data=noise(shape, np.float32)).attrs["stamp"] = mark
    before, after = image.getvalue().split(mark.tobytes())
    folder.mkdir(exist_ok=True)
    for i in range(count):
        (folder / f"{i}.h5").write_bytes(before + np.int64(i * stamped).tobytes() + after)


def files(bench: Bench) -> None:
    """Files of 4 MiB, by a pattern and by a virtual dataset, beside one file that holds them all."""
    count, shape = bench.size >> 22, (8, 1 << 17)
    parts = bench.input.with_name("parts")
    for kind in ("like", "stamped"):
        write_parts(parts, count, shape, kind == "stamped")
        layout = h5py.VirtualLayout((count, *shape), np.float32)
        for i in range(count):
            layout[i] = h5py.VirtualSource(parts / f"{i}.h5", "x", shape)
        with h5py.File(bench.theirs, "w") as file:
            file.create_virtual_dataset("x", layout)
        if kind == "like":
            write_contiguous(bench.input, "x", layout.shape, np.float32)
        for job in (["psd", "--segment", "1024"], ["gram", "--of", "rows"]):
            one, pattern, virtual = (
                bench.time(bench.command(*job, f"{path}:/x"), bench.ours)[0]
                for path in (bench.input, parts / "*.h5", bench.theirs)
            )
            print(
                f"files         {job[0]:<4} one file {one:.2f} s; {count} {kind} files take "
                f"{pattern / one:.2f} times as long, and {virtual / one:.2f} as a virtual dataset",
                flush=True,
            )
    shutil.rmtree(parts)


def tiny_files(bench: Bench) -> None:
    parts = bench.input.with_name("parts")
    for kind in ("like", "stamped"):
        bench.clear()
        write_parts(parts, 100_000, (64,), kind == "stamped")
        peak, seconds = peak_and_seconds(bench.command("rfft", f"{parts}/*.h5:/x", "--memory", "16M"))
        print(f"tiny-files    100000 {kind} files: {peak} MiB with --memory 16M, {seconds} s")
    shutil.rmtree(parts)
