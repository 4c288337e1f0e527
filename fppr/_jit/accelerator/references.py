"""Hands a large named tuple down through kernels by its address.

numba passes a tuple of thirty arrays as some 250 separate numbers, which is slow to compile
and to run. A reference has the tuple's fields, so kernels annotate it with the tuple's type. A
field that is a named tuple is again a reference. All are valid until the kernel that made the
first returns.
"""

from __future__ import annotations

from typing import Any

from numba.core import cgutils, types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, lower_getattr_generic, models, register_model

from ..shortcuts import reference
from .replacements import REPLACEMENTS, Definition


class _ReferenceType(types.Type):
    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"Reference({target})")

    @property
    def key(self) -> Any:
        return self.target

    @property
    def mangling_args(self) -> Any:
        return "Reference", (self.target,)


register_model(_ReferenceType)(models.OpaqueModel)


def _referred(kind: Any) -> Any:
    return _ReferenceType(kind) if isinstance(kind, types.BaseNamedTuple) else kind


def _refer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    if signature.return_type == signature.args[0]:  # A reference already.
        return values[0]
    return builder.bitcast(cgutils.alloca_once_value(builder, values[0]), cgutils.voidptr_t)


REPLACEMENTS[reference] = Definition(lambda arguments: _referred(*arguments), _refer)


@infer_getattr
class _Fields(AttributeTemplate):
    key = _ReferenceType

    def generic_resolve(self, kind: Any, name: str) -> Any:
        fields = kind.target.fields
        return _referred(kind.target[fields.index(name)]) if name in fields else None


@lower_getattr_generic(_ReferenceType)
def _read_field(context: Any, builder: Any, kind: Any, address: Any, name: str) -> Any:
    whole = builder.bitcast(address, context.get_value_type(kind.target).as_pointer())
    position = kind.target.fields.index(name)
    field = cgutils.gep_inbounds(builder, whole, 0, position)
    if isinstance(kind.target[position], types.BaseNamedTuple):
        return builder.bitcast(field, cgutils.voidptr_t)
    return builder.load(field)
