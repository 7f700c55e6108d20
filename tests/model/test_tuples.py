"""The project's NamedTuple does what the standard one does."""

import copy
import gc
import inspect
import pickle
import typing
from pathlib import Path

import pytest

from reproof.model import tuples


class Standard(typing.NamedTuple):
    name: str
    count: int = 1
    tags: tuple[str, ...] = ()

    @property
    def shout(self):
        return self.name.upper()


class Own(tuples.NamedTuple):
    name: str
    count: int = 1
    tags: tuple[str, ...] = ()

    @property
    def shout(self):
        return self.name.upper()


def matched(kind):
    match kind("a", 2):
        case kind(name, count):
            return name, count
    return None


USES = {
    "positions": lambda kind: kind("a", 2, ("b",)),
    "keywords and defaults": lambda kind: kind(tags=("b",), name="a"),
    "fields": lambda kind: (kind._fields, kind("a").count, kind("a").shout),
    "replace": lambda kind: (changed := kind("a")._replace(count=3), type(changed) is kind),
    "make": lambda kind: kind._make(iter(["a", 2, ()])),
    "dict": lambda kind: [*kind("a")._asdict().items()],
    "hash": lambda kind: hash(kind("a")),
    "repr": lambda kind: repr(kind("a")).removeprefix(kind.__name__),
    "pickle": lambda kind: (loaded := pickle.loads(pickle.dumps(kind("a", 2))), type(loaded) is kind),
    "copy": lambda kind: (copied := copy.deepcopy(kind("a", 2)), type(copied) is kind),
    "hints": typing.get_type_hints,
    "signature": lambda kind: [(name, each.default) for name, each in inspect.signature(kind).parameters.items()],
    "match": matched,
    "no dict": lambda kind: hasattr(kind("a"), "__dict__"),
}


@pytest.mark.parametrize("use", USES)
def test_a_use_gives_what_the_standard_class_gives(use):
    assert USES[use](Own) == USES[use](Standard)


def test_fields_work_whenever_garbage_is_collected_during_the_import():
    code, usual = compile(Path(tuples.__file__).read_text(), "tuples", "exec"), gc.get_threshold()
    for allocations in range(1, 300):
        module = {"__name__": "tuples"}
        gc.collect(0)
        gc.set_threshold(allocations, 1 << 20)
        try:
            exec(code, module)
        finally:
            gc.set_threshold(*usual)

        class Pair(module["NamedTuple"]):
            first: int
            second: int

        assert Pair(1, 2).second == 2, allocations


def test_a_misuse_is_an_error():
    with pytest.raises(TypeError, match="missing 1 required positional argument: 'name'"):
        Own()
    with pytest.raises(TypeError, match="Own has no field 'size'"):
        Own("a")._replace(size=1)
    with pytest.raises(AttributeError):
        Own("a").count = 2
    with pytest.raises(TypeError, match="a field of Late has no default"):

        class Late(tuples.NamedTuple):
            count: int = 1
            name: str
