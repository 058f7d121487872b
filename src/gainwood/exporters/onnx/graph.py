"""A way to write an ONNX graph as nested calls. It is the only module that needs the onnx package."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gainwood import __version__
from gainwood.errors import GainwoodError

try:
    from onnx import helper, numpy_helper
except ImportError:
    raise GainwoodError("the ONNX export needs gainwood's extra: pip install '.[onnx]'") from None

ML = "ai.onnx.ml"
OPSETS = {"": 20, ML: 4}
IR_VERSION = 9  # the first with those operator sets
MAX_BYTES = 2**31 - 2**24  # a protobuf message ends at 2 GiB


class Graph:
    """A tensor is known by its name. An operand that is not a name becomes a constant."""

    def __init__(self, reserved: Sequence[str]) -> None:
        self._reserved = set(reserved)
        self._n_names = 0
        self._inputs: list[Any] = []
        self._outputs: list[Any] = []
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def __call__(self, operator: str, *operands: Any, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in operands]
        result = self._new_name()
        self._nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def distinct(self, tensor: str) -> tuple[str, str]:
        """The distinct elements, and each element's position among them."""
        names = [self._new_name() for _ in range(3)]
        self._nodes.append(helper.make_node("Unique", [tensor], names))
        return names[0], names[2]

    def input(self, name: str, dtype: DTypeLike) -> None:
        self._inputs.append(helper.make_tensor_value_info(name, _element(dtype), ["rows"]))

    def output(self, name: str, tensor: str, dtype: DTypeLike, *widths: int) -> None:
        self._nodes.append(helper.make_node("Identity", [tensor], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, _element(dtype), ["rows", *widths]))

    def cast(self, tensor: str, dtype: DTypeLike) -> str:
        return self("Cast", tensor, to=_element(dtype))

    def look_up(self, tensor: str, keys: Any, values: Any, default: int) -> str:
        """The whole number that stands beside each element in a table of keys and values."""
        return self(
            "LabelEncoder",
            tensor,
            domain=ML,
            keys_tensor=numpy_helper.from_array(keys),
            values_tensor=numpy_helper.from_array(np.asarray(values, np.int64)),
            default_tensor=numpy_helper.from_array(np.array([default], np.int64)),
        )

    def tree_ensemble(self, cells: str, thresholds: Any, **attributes: Any) -> str:
        """Each row's sums over the leaves it reaches. It compares cells and thresholds as doubles."""
        exact = numpy_helper.from_array(thresholds)
        return self("TreeEnsembleRegressor", cells, domain=ML, nodes_values_as_tensor=exact, **attributes)

    def serialised(self, properties: dict[str, str]) -> bytes:
        if sum(part.ByteSize() for part in (*self._nodes, *self._constants)) > MAX_BYTES:
            raise GainwoodError(
                "this model is too large for ONNX, whose files end at 2 GiB; fit a smaller one"
            )
        model = helper.make_model(
            helper.make_graph(self._nodes, "tree", self._inputs, self._outputs, self._constants),
            opset_imports=[helper.make_opsetid(*opset) for opset in OPSETS.items()],
            ir_version=IR_VERSION,
            producer_name="gainwood",
            producer_version=__version__,
        )
        helper.set_model_props(model, properties)
        return bytes(model.SerializeToString())

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        name = self._new_name()
        self._constants.append(
            numpy_helper.from_array(array.astype(np.int64) if array.dtype.kind == "i" else array, name)
        )
        return name

    def _new_name(self) -> str:
        while True:
            self._n_names += 1
            if (name := f"t{self._n_names}") not in self._reserved:
                return name


def _element(dtype: DTypeLike) -> int:
    return int(helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))
