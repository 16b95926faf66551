"""Avoids Numba's reference counting of arrays, which can cost more than the work of a helper with a loop."""

from typing import Any

from numba.extending import intrinsic


@intrinsic
def borrowed(_: Any, array: Any) -> Any:
    """A view without a reference count. Take it of a kernel's argument, which outlives the call; never return it."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        view = context.make_array(array)(context, builder, values[0])
        view.meminfo = view.meminfo.type(None)
        return view._getvalue()

    return array(array), generate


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
