"""The values that the debugger shows of numba-cuda's variables.

frontend/prepare/numba_variables.c describes the remarks.
"""

from typing import Any


def _whole_name(part: str) -> str:
    """Numba splits `total` into parts, `total.1` and so on."""
    return part.partition(".")[0]


def _type_of_variable(lower: Any, name: str) -> Any:
    """The types of its parts may differ, and this one holds them all."""
    from numba.cuda import types

    kinds = [kind for part, kind in lower.fndesc.typemap.items() if _whole_name(part) == name]
    return types.unliteral(lower.context.typing_context.unify_types(*kinds))


def assigned(lower: Any, statement: Any) -> tuple[str, Any] | None:
    """A remark's text and operand, if the statement gives a number or an array to a variable."""
    from numba.cuda import types

    code = lower.func_ir.func_id.code
    if type(statement).__name__ != "Assign":
        return None
    variable, source = statement.target, statement.value
    name = _whole_name(variable.name)
    # Where branches join, Numba copies one part of a variable to another.
    is_own_copy = type(source).__name__ == "Var" and _whole_name(source.name) == name
    if name not in code.co_varnames or is_own_copy:
        return None
    kind, own = _type_of_variable(lower, name), lower.typeof(variable.name)
    is_array = isinstance(kind, types.Array)
    number = kind.dtype if is_array else kind
    if not isinstance(number, types.Integer | types.Float | types.Boolean):
        return None
    context, builder, value = lower.context, lower.builder, lower.loadvar(variable.name)
    if is_array:
        value = context.make_array(own)(context, builder, value).data
    else:
        value = context.get_value_as_data(builder, kind, context.cast(builder, value, own, kind))
    place = code.co_varnames.index(name)
    parameter = place + 1 if place < code.co_argcount else 0
    return f"value {name} {'*' * is_array}{number} {parameter}", value
