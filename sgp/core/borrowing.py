"""Numba counts a reference whenever a helper with a loop gets an array, which can cost more than the helper's work."""

from typing import Any

from numba.extending import intrinsic


@intrinsic
def borrowed(_: Any, array: Any) -> Any:
    """A view that is not counted. Take it of a kernel's argument, which outlives the call, and never return it."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        view = context.make_array(array)(context, builder, values[0])
        view.meminfo = view.meminfo.type(None)
        return view._getvalue()

    return array(array), generate
