"""A few lines of Python for each ONNX graph."""

from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Floats = NDArray[np.float32]
Tensor = str

CONTRIBUTED = "com.microsoft"
# AVX2 adds two uint8 × int8 products in 16 bits. Weights of 7 bits cannot overflow that, so
# every processor computes the same integers.
WEIGHT_RANGE = 64
ACTIVATION_RANGE = 127
ACTIVATION_ZERO = np.array(128, np.uint8)


class Network:
    """An ONNX graph under construction. Operands are tensors or constant arrays."""

    def __init__(self) -> None:
        self._graph = helper.make_graph([], "network", [], [])
        self._names = (f"t{number}" for number in count())

    def input(self, name: str, element: int = TensorProto.FLOAT) -> Tensor:
        self._graph.input.append(helper.make_tensor_value_info(name, element, None))
        return name

    def op(self, kind: str, *operands: Tensor | NDArray[Any], **attributes: Any) -> Tensor:
        inputs = [x if isinstance(x, Tensor) else self._constant(x) for x in operands]
        output = next(self._names)
        self._graph.node.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def reshape(self, x: Tensor, *shape: int) -> Tensor:
        return self.op("Reshape", x, np.array(shape))

    def columns(self, x: Tensor, start: int, stop: int) -> Tensor:
        return self.op("Slice", x, np.array([start]), np.array([stop]), np.array([-1]))

    def norm(self, x: Tensor, gain: Floats) -> Tensor:
        return self.op("LayerNormalization", x, gain)

    def gelu(self, x: Tensor) -> Tensor:
        return self.op("Gelu", x, domain=CONTRIBUTED)

    def dense(self, x: Tensor, weights: Floats, bias: Floats | None = None) -> Tensor:
        """x · weights + bias, in integers.

        Each row has its own scale. One scale for the tensor, as in ONNX Runtime's own
        quantization, would make a clip's scores depend on the others in its batch.
        """
        peak = self.op("ReduceMax", self.op("Abs", x), np.array([-1]))
        peak = self.op("Max", peak, np.array(1e-12, np.float32))
        step = np.array(1 / ACTIVATION_RANGE, np.float32)
        codes = self.op("QuantizeLinear", self.op("Div", x, peak), step, ACTIVATION_ZERO)
        column_steps = np.maximum(np.abs(weights).max(axis=0), 1e-12) / WEIGHT_RANGE
        product = self.op(
            "MatMulIntegerToFloat",
            codes,
            np.rint(weights / column_steps).astype(np.int8),
            step,
            column_steps,
            ACTIVATION_ZERO,
            domain=CONTRIBUTED,
        )
        product = self.op("Mul", product, peak)
        return product if bias is None else self.op("Add", product, bias)

    def finish(self, *outputs: Tensor) -> bytes:
        self._graph.output.extend(
            helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs
        )
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid(CONTRIBUTED, 1)]
        model = helper.make_model(self._graph, opset_imports=opsets, ir_version=10)
        return bytes(model.SerializeToString())

    def _constant(self, value: NDArray[Any]) -> Tensor:
        name = next(self._names)
        self._graph.initializer.append(numpy_helper.from_array(value, name))
        return name
