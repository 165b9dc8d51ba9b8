"""A digest of what an object does: its values, its code, and everything that code refers to.

It changes with an edit to a function, a helper, a closure, a global or an array. It does not
change with the process, the folder, a comment or a docstring. Files that are opened only when
the function is called lie beyond its sight.
"""

import bisect
import dis
import functools
import hashlib
import os
import random
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import jax
import numpy as np
import pandas as pd

# Code from these counts by its name alone, so that upgrading them does not end a study.
_FOUNDATIONS = {"jax", "jaxlib", "joblib", "numpy", "pandas", "scipy", "sklearn", "tqdm"}
_INSTALLED = (*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib"))
_OWN_FOLDER = f"{PurePath(__file__).parents[1]}{os.sep}"
_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)
_JUMPS = frozenset(dis.hasjrel + dis.hasjabs)

# What running turned a fingerprint into, and what it was before: see `excuse`.
_BEFORE_RUNNING: dict[str, str] = {}


def fingerprint(thing: object) -> str:
    digest = _Walk(thing).digest
    return _BEFORE_RUNNING.get(digest, digest)


def excuse(thing: object, before: str) -> None:
    """Note that `thing` has only been run since its fingerprint was `before`.

    An objective may count its calls, fill a cache or draw from a generator. That is no edit.
    """
    _BEFORE_RUNNING[_Walk(thing).digest] = before


def local_modules(thing: object) -> list[ModuleType]:
    """The modules that `thing` needs and that are not installed: the user's own files."""
    return [sys.modules[name] for name in _Walk(thing).modules if _is_local(name)]


def _is_foundation(module: str) -> bool:
    package = module.partition(".")[0]
    if package in sys.stdlib_module_names and not _is_local(module):
        return True
    return package in _FOUNDATIONS or f"{module}.".startswith("jaxmh.engine.")


def is_users_file(file: str) -> bool:
    return not file.startswith((*_INSTALLED, _OWN_FOLDER, "<"))


def _is_local(module: str) -> bool:
    file = getattr(sys.modules.get(module), "__file__", None)
    return bool(file) and is_users_file(str(file))


class _Walk:
    """Visits objects depth first, without recursion, and hashes what each is made of."""

    def __init__(self, root: object) -> None:
        self.modules: set[str] = set()
        self._folders: set[str] = set()
        seen: dict[int, tuple[int, object]] = {}  # holds each object, so that no id is reused
        hashed, stack = hashlib.sha256(), [root]
        while stack:
            thing = stack.pop()
            content = self._content(thing)
            if content is None and id(thing) in seen:
                content = b"seen %d" % seen[id(thing)][0]
            elif content is None:
                if not isinstance(thing, tuple | frozenset | CodeType):  # Python may share these.
                    seen[id(thing)] = len(seen), thing
                parts = list(self._parts(thing))
                stack += reversed(parts)
                content = b"parts %d" % len(parts)
            hashed.update(b"%d:" % len(content))
            hashed.update(content)
        self.digest = hashed.hexdigest()

    def _content(self, thing: object) -> bytes | None:
        """The bytes of a plain value, or None for anything that has parts."""
        if isinstance(thing, str | PurePath):
            text = str(thing)
            for folder in sorted(self._folders, key=len, reverse=True):  # A project may be moved.
                if f"{text}{os.sep}".startswith(folder + os.sep):
                    return ascii(text.removeprefix(folder)).encode()
            return ascii(text).encode()
        if thing is None or type(thing) in (bool, float, complex):
            return repr(thing).encode()
        if type(thing) is int:
            return hex(thing).encode()
        if isinstance(thing, bytes):
            return b"b" + thing
        if type(thing) is list and set(map(type, thing)) == {float}:
            thing = np.array(thing)
        if isinstance(thing, _GENERATORS):  # Noise is not an edit, and may be unseeded.
            return b"random"
        if isinstance(thing, jax.Array):
            is_key = jax.dtypes.issubdtype(thing.dtype, jax.dtypes.prng_key)
            thing = np.asarray(jax.random.key_data(thing) if is_key else thing)
        if isinstance(thing, np.ndarray | np.generic) and not thing.dtype.hasobject:
            values = hashlib.sha256(thing.tobytes()).hexdigest()
            return f"{thing.dtype.str}{thing.shape}{values}".encode()
        return None

    def _parts(self, thing: Any) -> Iterator[object]:
        kind = type(thing)
        if _is_library_wrapper(thing):
            yield thing.__wrapped__
            return
        if not _is_foundation(kind.__module__) and not isinstance(thing, type):
            yield kind
        if name := _foundation_name(thing):
            yield name
        elif isinstance(thing, tuple | list):
            yield from (kind.__name__, *thing)
        elif isinstance(thing, set | frozenset):
            yield from ("set", *sorted(thing, key=lambda member: _Walk(member).digest))
        elif isinstance(thing, dict):
            yield from ("dict", *thing.items())
        elif isinstance(thing, np.ndarray):
            yield thing.tolist()
        elif isinstance(thing, pd.DataFrame):
            yield from (thing.index, *thing.items())
        elif isinstance(thing, pd.Series | pd.Index):
            yield from (thing.to_numpy(), getattr(thing, "index", None))
        elif isinstance(thing, CodeType):
            yield from _instructions(thing)
        elif isinstance(thing, FunctionType):
            yield from self._function(thing)
        elif isinstance(thing, type):
            yield from self._class(thing)
        elif isinstance(thing, ModuleType):
            self.modules.add(thing.__name__)
            yield thing.__name__
        elif isinstance(thing, MethodType):
            yield from (thing.__func__, thing.__self__)
        elif isinstance(thing, functools.partial):
            yield from (thing.func, thing.args, thing.keywords)
        elif isinstance(thing, property):
            yield thing.fget
        else:
            yield from _state(thing)

    def _function(self, function: FunctionType) -> Iterator[object]:
        code, namespace = function.__code__, function.__globals__
        module = namespace.get("__name__", "")
        if _is_foundation(module):
            yield code.co_name  # The closure of a jax.vmap(f) and the like says the rest.
        else:
            self.modules.add(module)
            if folder := os.path.dirname(namespace.get("__file__") or "").rstrip(os.sep):
                self._folders.add(folder)
            yield from (code, function.__defaults__, function.__kwdefaults__, _globals(function))
            yield {name: value for name, value in vars(function).items() if name[:2] != "__"}
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # a variable that has no value yet
                yield cell.cell_contents, _attributes(cell.cell_contents, _names(code))

    def _class(self, kind: type) -> Iterator[object]:
        yield kind.__name__
        if not _is_foundation(kind.__module__):
            self.modules.add(kind.__module__)
            yield kind.__bases__
            yield {
                name: member
                for name, member in vars(kind).items()
                # Python's own bookkeeping has double underscores; the user's methods may too.
                if name != "_abc_impl" and (name[:2] != "__" or _is_written(member))
            }


def _is_library_wrapper(thing: object) -> bool:
    """Such as the objects of jax.jit, functools.cache and staticmethod."""
    module = type(thing).__module__
    return (
        not isinstance(thing, FunctionType | MethodType | ModuleType | type)
        and (_is_foundation(module) or _is_installed(module))
        and hasattr(thing, "__wrapped__")
    )


def _is_written(member: object) -> bool:
    """Whether a method was written in a class's body, rather than generated for it."""
    code = getattr(member, "__code__", None)
    return (
        code is not None
        and not code.co_qualname.startswith("__create_fn__")
        and not _is_foundation(getattr(member, "__globals__", {}).get("__name__", ""))
    )


def _foundation_name(thing: object) -> str | None:
    """The name of a function or class that can be imported from a foundation."""
    if not callable(thing):
        return None
    module, name = getattr(thing, "__module__", None), getattr(thing, "__name__", None)
    if isinstance(module, str) and isinstance(name, str) and _is_foundation(module):
        return name if getattr(sys.modules.get(module), "__dict__", {}).get(name) is thing else None
    return None


def _state(thing: Any) -> Iterator[object]:
    """What pickle would save of an object; or, if it cannot be pickled, its attributes."""
    try:
        reduced = thing.__reduce_ex__(4)
    except Exception:
        yield from (type(thing), getattr(thing, "__dict__", None))
    else:
        parts = [reduced] if isinstance(reduced, str) else reduced
        yield from (list(part) if isinstance(part, Iterator) else part for part in parts)


@functools.lru_cache(maxsize=1024)
def _steps(code: CodeType) -> list[dis.Instruction]:
    return [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]


def _instructions(code: CodeType) -> Iterator[object]:
    """Bytecode without its line numbers, file name or docstring."""
    steps = _steps(code)
    offsets = [step.offset for step in steps]
    words: list[object] = [
        code.co_argcount,
        code.co_kwonlyargcount,
        code.co_varnames,
        code.co_freevars,
    ]
    for step in steps:
        if step.opcode in dis.hasconst:
            words.append(step.opname)
            yield code.co_consts[step.arg or 0]
        elif step.opcode in _JUMPS:
            words += step.opname, bisect.bisect_left(offsets, step.argval)
        else:
            words += step.opname, step.argval
    yield repr(words)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _names(code: CodeType) -> set[str]:
    return {name for inner in _nested(code) for name in inner.co_names if name[:2] != "__"}


def _globals(function: FunctionType) -> dict[str, object]:
    """What a function reads from its module, and from modules that it names or imports."""
    namespace, names, found = function.__globals__, _names(function.__code__), {}
    module = namespace.get("__name__", "")
    for steps in map(_steps, _nested(function.__code__)):
        for i, (operation, name) in enumerate((step.opname, step.argval) for step in steps):
            if operation in ("LOAD_GLOBAL", "LOAD_NAME") and name in names and name in namespace:
                if _counts(module, name, namespace[name]):
                    found[name] = namespace[name]
            elif operation == "IMPORT_NAME" and not _is_installed(module):
                level, members = steps[i - 2].argval, steps[i - 1].argval
                with suppress(ImportError):
                    found[f"import {name}"] = __import__(name, namespace, None, members, level)
    return {name: (value, _attributes(value, names)) for name, value in found.items()}


def _attributes(module: object, names: set[str], within: tuple[object, ...] = ()) -> dict | None:
    """Those of `names` that a module has, and in turn its submodules."""
    if not isinstance(module, ModuleType) or module in within or _is_foundation(module.__name__):
        return None
    found = {name: getattr(module, name, None) for name in dir(module) if name in names}
    return {
        name: (value, _attributes(value, names, (*within, module)))
        for name, value in found.items()
        if _counts(module.__name__, name, value)
    }


def _is_installed(module: str) -> bool:
    return hasattr(sys.modules.get(module), "__file__") and not _is_local(module)


def _counts(module: str, name: str, value: object) -> bool:
    """A library's variables are caches and switches; its code and constants are what it does."""
    if not _is_installed(module) or callable(value) or isinstance(value, ModuleType):
        return True
    return name.isupper() and not isinstance(value, dict | list | set)
