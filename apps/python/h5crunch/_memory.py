"""Arrays that can be written, on top of the graph's values, which never change.

A `Memory` stands for one of NumPy's buffers, and holds the value that it has now. A `View` says how to get
its own value from its parent's. A write through a view makes a new value of each parent in turn, up to the
memory. Other views notice by the memory's version, and take their values anew when they are next read.
"""

import itertools
import threading
from collections.abc import Callable
from typing import Any, NamedTuple
from weakref import WeakSet

import numpy as np

from . import _engine, _layout
from ._core import Value
from ._layout import C_ORDER, UNKNOWN, Order, Shadow

#: A write to a part reads the whole and replaces it. Threads that write different parts must take turns.
turn = threading.RLock()
#: If it is set, it is told of each memory that is used, and whether that is a write.
watcher: "Callable[[Memory, bool], None] | None" = None
#: No memory gets there by counting its writes from another of these.
_passing_versions = itertools.count(1 << 40, 1 << 40)


class Memory:
    __slots__ = ("__weakref__", "elements", "is_in_doubt", "order", "rivals", "value", "version")
    is_writeable = True

    def __init__(self, value: Value, order: Order = C_ORDER) -> None:
        self.value = value
        self.order = order
        self.version = 0
        #: Memories that might be this one in NumPy. After a write to one, the others can't be read.
        self.rivals: WeakSet[Memory] | None = None
        self.is_in_doubt = False

    @property
    def memory(self) -> "Memory":
        return self

    def read(self) -> Value:
        if watcher:
            watcher(self, False)
        if self.is_in_doubt:
            raise ValueError(
                "in NumPy this array may share its memory with one that has been written to since, and "
                "h5crunch can't tell whether it does; use .copy() where the one is made from the other"
            )
        return self.value

    def write(self, value: Value) -> None:
        if watcher:
            watcher(self, True)
        self.value = value
        self.version += 1
        for rival in self.rivals or ():
            if rival is not self:
                rival.is_in_doubt = True
                rival.version += 1

    def shadow(self) -> Shadow:
        return _layout.shadow_of(self.value.shape, self.order)

    def may_be(self, other: "Memory") -> None:
        if other.rivals is None:
            other.rivals = WeakSet([other])
        for member in list(self.rivals or [self]):
            other.rivals.add(member)
            member.rivals = other.rivals


class LateMemory(Memory):
    """The memory of an array whose shape depends on values. They are computed only if the array is used."""

    __slots__ = ("make",)

    def __init__(self, make: Callable[[], Value]) -> None:
        self.make = make
        self.order, self.version, self.rivals, self.is_in_doubt = C_ORDER, 0, None, False

    def __getattr__(self, name: str) -> Value:
        if name != "value":
            raise AttributeError(name)
        self.value = self.make()
        return self.value


class Selection(Memory):
    """What a mask picks along the first axes of an array. Its length is found only if it is needed."""

    __slots__ = ("parts",)

    def __init__(self, array: Value, mask: Value) -> None:
        #: None once it has its value.
        self.parts: tuple[Value, Value] | None = array, mask
        self.order, self.version, self.rivals, self.is_in_doubt = C_ORDER, 0, None, False

    def __getattr__(self, name: str) -> Value:
        with turn:
            if name == "value" and self.parts:
                array, mask = self.parts
                self.value, self.parts = _engine.at_callers_line().subscript(array, (mask,)), None
            return object.__getattribute__(self, name)


class HostMemory(Memory):
    """One whose elements have moved to an ndarray, of which the script may have plain views. Its `value` is
    what it was before."""

    __slots__ = ()
    elements: Any
    #: Whether there has ever been one.
    is_in_use = False

    @staticmethod
    def become(memory: Any, elements: Any) -> None:
        """The `elements` are dense, in the memory's order."""
        memory.elements, memory.__class__, HostMemory.is_in_use = elements, HostMemory, True

    def leave(self, value: Value) -> None:
        del self.elements
        memory: Any = self
        memory.__class__, memory.value, memory.version = Memory, value, next(_passing_versions)

    @property
    def version(self) -> int:  # type: ignore[override]
        """A plain view may have been written to at any time."""
        return next(_passing_versions)

    def read(self) -> Value:
        return _engine.from_host(self.elements)

    def write(self, value: Value) -> None:
        self.elements[...] = _engine.session().compute([value])[0]

    def seen_through(self, place: "Place") -> Any:
        """The plain view that is `place`. None for one of another type, or whose place is unknown."""
        if place is self:
            return self.elements
        if place.value.dtype != self.value.dtype or self.order is UNKNOWN or 0 in place.value.shape:
            return None
        shadow, size = place.shadow(), self.elements.itemsize
        dense = self.elements.transpose(self.order) if self.order else self.elements
        strides = [stride * size for stride in shadow.strides]
        plain = np.ndarray(shadow.shape, dense.dtype, dense, _layout.offset_of(shadow) * size, strides)
        plain.flags.writeable = place.is_writeable
        return plain


class Step(NamedTuple):
    """How a view comes from its parent."""

    forward: Callable[[Value], Value]
    #: The same, for an ndarray or a shadow.
    in_numpy: Callable[[Any], Any]
    #: The parent's value after the view's has become the second. None if `in_numpy` shows how.
    backward: Callable[[Value, Value], Value] | None = None
    #: Whether a view of something in C's order is in that order too.
    keeps_order: bool = False
    is_writeable: bool = True
    #: The subscript, if the step is one.
    key: Any = None


class View:
    __slots__ = (
        "is_in_c_order",
        "is_writeable",
        "known_shadow",
        "memory",
        "parent",
        "step",
        "value",
        "version",
    )

    def __init__(self, parent: "Place", step: Step) -> None:
        # Elements on the host are fetched when the view is read, which they must be in any case.
        self.value: Value = step.forward(parent.value if type(parent.memory) is HostMemory else parent.read())
        self.parent = parent
        self.step = step
        self.memory: Memory = parent.memory
        self.version = self.memory.version
        self.is_writeable: bool = step.is_writeable and parent.is_writeable
        self.is_in_c_order: bool = step.keeps_order and (
            parent.is_in_c_order if isinstance(parent, View) else parent.order == C_ORDER
        )
        self.known_shadow: Shadow | None = None

    def _ancestry(self, is_wanted: Callable[["View"], bool]) -> tuple["Place", list["View"]]:
        """The nearest ancestor that isn't wanted, and the views from there down to this one."""
        place: Place = self
        views = []
        while isinstance(place, View) and is_wanted(place):
            views.append(place)
            place = place.parent
        return place, views[::-1]

    def read(self) -> Value:
        if self.version == self.memory.version:
            return self.value
        with turn:
            version = self.memory.version
            source, views = self._ancestry(lambda view: view.version != version)
            value = source.read()
            for view in views:
                value = view.value = view.step.forward(value)
                view.version = version
            return self.value

    def write(self, value: Value) -> None:
        if 0 in value.shape:
            return
        with turn:
            for view in reversed(self._ancestry(lambda view: True)[1]):
                whole, step = view.parent.read(), view.step
                value = step.backward(whole, value) if step.backward else _with_part(whole, step, value)
            self.memory.write(value)

    def shadow(self) -> Shadow:
        if self.known_shadow is not None:
            return self.known_shadow
        source, views = self._ancestry(lambda view: view.known_shadow is None)
        shadow = source.shadow()
        for view in views:
            shadow = view.known_shadow = view.step.in_numpy(shadow)
        return shadow

    @property
    def order(self) -> Order:
        if self.is_in_c_order or sum(length > 1 for length in self.value.shape) < 2:
            return C_ORDER
        return UNKNOWN if self.memory.order is UNKNOWN else _layout.order_of(self.shadow())


Place = Memory | View


def _with_part(whole: Value, step: Step, part: Value) -> Value:
    shadow = step.in_numpy(_layout.shadow_of(whole.shape))
    selection = _layout.selection_of(whole.shape, _layout.offset_of(shadow), shadow.shape, shadow.strides)
    if selection is None:
        raise ValueError(
            "h5crunch can't write through a view that takes a diagonal; assign to the array itself"
        )
    part = _engine.call("numpy.squeeze", part)
    part = _engine.call("numpy.transpose", part, np.argsort(selection.axes).tolist())
    return _engine.session().assign(whole, selection.key, part)
