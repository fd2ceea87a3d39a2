import os
import shutil

import pytest

# The workers of xdist take all the cores, and OpenBLAS's idle threads would spin on them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# All ranks are on this node, so Open MPI need not probe for networks. Nor need it wait a second before it
# ends a failed job, whose ranks leave together.
os.environ.setdefault("OMPI_MCA_pml", "ob1")
os.environ.setdefault("OMPI_MCA_odls_base_sigkill_timeout", "0")
HAS_PLUGIN_PATH = "HDF5_PLUGIN_PATH" in os.environ

pytest.register_assert_rewrite("program", "spectra")


@pytest.fixture(autouse=True)
def _with_the_plugins_of_the_system(monkeypatch):
    """Importing netCDF4 sets this variable to the plugins in its wheel, which are built for another HDF5."""
    if not HAS_PLUGIN_PATH:
        monkeypatch.delenv("HDF5_PLUGIN_PATH", raising=False)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    shutil.rmtree(tmp_path)
