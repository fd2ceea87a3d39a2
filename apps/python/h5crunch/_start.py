"""What the launcher starts for `h5crunch run`. The back end loads while the package is being imported."""

import atexit
import gc
import os
import sys
import threading
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from typing import Any, NoReturn

SYSTEM_FAILURE = 3


def refuse(message: str) -> NoReturn:
    print(f"error: {message}", file=sys.stderr, flush=True)
    os._exit(SYSTEM_FAILURE)


def import_core() -> Any:
    """Imports h5crunch._core ahead of the package, which takes as long as NumPy does."""
    spec = PathFinder.find_spec("h5crunch._core", [os.path.dirname(__file__)])
    if spec is None or spec.loader is None:
        refuse(
            f"h5crunch was built for another Python than {sys.executable}; "
            "install it with that Python's pip, or name the right one in H5CRUNCH_PYTHON"
        )
    core = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(core)
    return core


def main() -> NoReturn:
    # Python has put this folder first, whose `scipy` would hide the real one.
    sys.path[0] = os.path.dirname(os.path.dirname(__file__))
    # OpenBLAS's idle threads would spin for a tenth of a second, on the cores that start the card and read.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    words = sys.argv[1:]
    own = words[: words.index("--")] if "--" in words else words
    core = import_core()
    loading = threading.Thread(target=core.load_early, args=[own])
    loading.start()
    try:
        from h5crunch import _script
    except ModuleNotFoundError as error:
        refuse(f"{sys.executable} has no {error.name}, which run needs; pip install numpy scipy")
    except ImportError as error:
        refuse(f"{sys.executable}: {error}; upgrade it, or name another Python in H5CRUNCH_PYTHON")
    loading.join()
    # The last collection then passes over all that has been imported so far.
    gc.freeze()
    code = core.main(words, _script.run)
    # Python's own ending would take the GPU's context apart too, which only costs time. This much of it
    # closes the script's files.
    atexit._run_exitfuncs()
    if (script := vars(sys.modules["__main__"])) is not globals():
        script.clear()
        gc.collect()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)


if __name__ == "__main__":
    main()
