"""Splitting a computation in two, so that its second part can be skipped."""

from collections.abc import Callable, Iterable
from typing import Any

import jax
from jax.extend.core import JaxprEqn, Var

from jaxmh.engine.arrays import Tree


def defer(
    function: Callable[[Tree], tuple[Any, Tree]], tree: Tree
) -> tuple[Any, Callable[[Tree], Tree]]:
    """Compute only the first result of ``function(tree)``, and return what finishes the second.

    That repeats no operation. It takes `tree` again, so that a loop can update it in place.
    """
    closed, shapes = jax.make_jaxpr(function, return_shape=True)(tree)
    program, count = closed.jaxpr, len(jax.tree.leaves(shapes[0]))
    wanted, later_wanted = program.outvars[:count], program.outvars[count:]
    needed, now, later = _variables(wanted), list[JaxprEqn](), list[JaxprEqn]()
    for operation in reversed(program.eqns):
        if needed.isdisjoint(operation.outvars) and not operation.effects:
            later.append(operation)
        else:
            now.append(operation)
            needed |= _variables(operation.invars)

    def given(tree: Tree) -> dict[Var, Any]:
        pairs = zip(program.invars, jax.tree.leaves(tree), strict=True)
        return {name: _as_traced(leaf, name.aval.dtype) for name, leaf in pairs}

    def finish(tree: Tree) -> Tree:
        second = _compute(reversed(later), values | given(tree), later_wanted)
        return jax.tree.unflatten(jax.tree.structure(shapes[1]), second)

    values = dict(zip(program.constvars, closed.consts, strict=True)) | given(tree)
    first = _compute(reversed(now), values, wanted)
    return jax.tree.unflatten(jax.tree.structure(shapes[0]), first), finish


def _as_traced(leaf: Any, dtype: Any) -> Any:
    """A loop may have widened a Python number. It then has everything traced again."""
    return leaf if jax.typeof(leaf).dtype == dtype else jax.lax.convert_element_type(leaf, dtype)


def _variables(atoms: Iterable[Any]) -> set[Var]:
    return {atom for atom in atoms if isinstance(atom, Var)}


def _compute(operations: Iterable[JaxprEqn], values: dict[Var, Any], wanted: list[Any]) -> list:
    def read(atom: Any) -> Any:
        return values[atom] if isinstance(atom, Var) else atom.val

    for operation in operations:
        primitive = operation.primitive
        with operation.ctx.manager:
            options = primitive.get_bind_params(operation.params)
            result = primitive.bind(*map(read, operation.invars), **options)
        results = result if primitive.multiple_results else [result]
        values.update(zip(operation.outvars, results, strict=True))
    return [*map(read, wanted)]
