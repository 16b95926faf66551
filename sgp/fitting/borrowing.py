"""Tuples of arrays that kernels pass around without counting references."""

from typing import Any

from numba.extending import intrinsic

from sgp.core.borrowing import borrowed


@intrinsic
def all_borrowed(typing: Any, arrays: Any) -> Any:
    """Returns the same tuple with each of its arrays `borrowed`."""

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        views, function = [], typing.resolve_value_type(borrowed)
        for place, array in enumerate(arrays):
            view = context.get_function(function, function.get_call_type(typing, (array,), {}))
            views.append(view(builder, [builder.extract_value(values[0], place)]))
        return context.make_tuple(builder, arrays, views)

    return arrays(arrays), generate
