"""Adds the licences of all that an unpacked wheel holds to its metadata. scripts/wheel runs it.

wheel_licences.py FOLDER BACK_END...

The back ends are those from before auditwheel, which still name the system's libraries.
"""

import re
import shutil
import subprocess
import sys
from importlib.metadata import files
from pathlib import Path

COMMON = Path("/usr/share/common-licenses")
PACKAGES_OF_HEADERS = ["libcli11-dev", "nlohmann-json3-dev", "libtrilinos-kokkos-kernels-dev"]


def output_of(*words: str) -> str:
    return subprocess.run(words, capture_output=True, text=True, check=False).stdout


def originals(wheel: Path, back_ends: list[str]) -> list[Path]:
    """The files that auditwheel has copied. It has put a hash into each name."""
    linked = [Path(path).resolve() for path in re.findall(r"=> (/.*) \(", output_of("ldd", *back_ends))]
    by_name = {path.name: path for path in linked}
    return [by_name[re.sub(r"-[0-9a-f]{8}\.", ".", copy.name)] for copy in sorted(wheel.glob("*.libs/*"))]


def of_package(package: str) -> tuple[str, Path]:
    return package, Path("/usr/share/doc", package, "copyright")


def source_and_licence(library: Path) -> tuple[str, Path]:
    """That of its Debian package, or for CUDA's runtime that of the toolkit."""
    owners = output_of("dpkg-query", "--search", str(library), str(library).removeprefix("/usr"))
    if owners:
        return of_package(owners.split(":")[0])
    if library.name.startswith("libcudart."):
        for toolkit in library.parents[1:4]:
            for text in [*toolkit.glob("EULA.txt"), *toolkit.glob("dist-info/*cuda_runtime*/**/License.txt")]:
                return "nvidia-cuda-runtime", text
    sys.exit(f"error: the licence of {library} was not found, since no Debian package has that file")


def main() -> None:
    wheel = Path(sys.argv[1])
    (metadata,) = wheel.glob("*.dist-info")
    folder = metadata / "licenses" / "others"
    folder.mkdir()
    held = {library.name: source_and_licence(library) for library in originals(wheel, sys.argv[2:])}
    held |= {f"headers of {package}": of_package(package) for package in PACKAGES_OF_HEADERS}
    (nanobind,) = (file for file in files("nanobind") or [] if file.parent.name == "licenses")
    held["nanobind, in the Python module"] = ("nanobind", Path(str(nanobind.locate())))
    lines = ["What this wheel holds of others, and the file beside this one that has its licence.", ""]
    for name, (source, licence) in held.items():
        shutil.copy(licence, folder / f"{source}.txt")
        lines.append(f"{name}: {source}.txt")
    # Debian's files refer to these for the whole texts.
    shutil.copytree(COMMON, folder / COMMON.name)
    lines += [
        "Kokkos and KokkosKernels 4, in a GPU's back end: Apache-2.0 WITH LLVM-exception",
        "",
        "Debian's libraries are unchanged but for their names. `apt source` gives their sources.",
    ]
    (folder / "README.txt").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
