"""The objects of other libraries, while a script subscripts them."""

import operator
from typing import Any

from . import _calls, _datasets, _host, _writers
from ._operands import has_lazy

_STORES = frozenset(["Dataset", "Group", "File", "AttributeManager"])


class _Table:
    """One that needs values, such as a DataFrame, which would keep a lazy number as an object."""

    __slots__ = ("thing",)

    def __init__(self, thing: Any) -> None:
        self.thing = thing

    def _call(self, method: Any, *args: Any) -> Any:
        if not has_lazy(args):
            return method(self.thing, *args)
        kind: Any = type(self.thing)
        name = f"{_calls.path_of(kind)}.__{method.__name__}__"
        return _host.call(name, method, (self.thing, *args), {}, may_write=False)

    def __getitem__(self, key: Any) -> Any:
        return self._call(operator.getitem, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        self._call(operator.setitem, key, value)


class _Stored(_Table):
    """A dataset, a group or the attributes of h5py."""

    __slots__ = ()

    def __getitem__(self, key: Any) -> Any:
        key = _host.computed(key)
        lazy = _datasets.lazily_read(self.thing, key) if _datasets.is_dataset(self.thing) else None
        return self.thing[key] if lazy is None else lazy

    def __setitem__(self, key: Any, value: Any) -> None:
        if has_lazy((key, value)):
            _writers.assign(self.thing, _host.computed(key), value)
        else:
            self.thing[key] = value


def stand_in(thing: Any) -> Any:
    """What takes the subscript in place of `thing`."""
    library = str(type(thing).__module__).partition(".")[0]
    if library == "h5py" and type(thing).__name__ in _STORES:
        return _Stored(thing)
    return _Table(thing) if library in ("astropy", "pandas", "scipy") else thing
