"""An ONNX graph, written operator by operator."""

from typing import Any

import numpy as np
from onnx import helper, numpy_helper
from torch import Tensor

Operand = str | np.ndarray | np.generic | Tensor  # a value's name, or a constant
_OPSET, _IR_VERSION, _FUSED = 20, 9, "com.microsoft"


class Graph:
    def __init__(self) -> None:
        self._inputs: list[Any] = []
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def input(self, name: str, kind: type, *axes: str) -> str:
        element = helper.np_dtype_to_tensor_dtype(np.dtype(kind))
        self._inputs.append(helper.make_tensor_value_info(name, element, axes))
        return name

    def __call__(self, operator: str, *operands: Operand, **attributes: Any) -> str:
        return self.several(1, operator, *operands, **attributes)[0]

    def fused(self, operator: str, *operands: Operand, **attributes: Any) -> str:
        """One of ONNX Runtime's own operators."""
        return self(operator, *operands, domain=_FUSED, **attributes)

    def several(self, n: int, operator: str, *operands: Operand, **attributes: Any) -> list[str]:
        outputs = [f"{operator}_{len(self._nodes)}_{number}" for number in range(n)]
        inputs = [each if isinstance(each, str) else self._constant(each) for each in operands]
        self._nodes.append(helper.make_node(operator, inputs, outputs, **attributes))
        return outputs

    def linear(self, values: str, layer: Any) -> str:
        product = self("MatMul", values, layer.weight.T)
        return product if layer.bias is None else self("Add", product, layer.bias)

    def as_floats(self, values: str) -> str:
        return self("Cast", values, to=helper.np_dtype_to_tensor_dtype(np.dtype(np.float32)))

    def serialised(self, **outputs: str) -> bytes:
        nodes = [helper.make_node("Identity", [value], [name]) for name, value in outputs.items()]
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(
            self._nodes + nodes, "viraal", self._inputs, results, self._constants
        )
        versions = [helper.make_opsetid("", _OPSET), helper.make_opsetid(_FUSED, 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=_IR_VERSION)
        return model.SerializeToString()

    def _constant(self, value: np.ndarray | np.generic | Tensor) -> str:
        array = value.numpy(force=True) if isinstance(value, Tensor) else np.asarray(value)
        self._constants.append(numpy_helper.from_array(array, f"constant_{len(self._constants)}"))
        return self._constants[-1].name
