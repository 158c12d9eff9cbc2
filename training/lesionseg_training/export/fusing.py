"""Joins the small operations that tf2onnx spells out into the fused ones that ONNX Runtime has."""

import numpy as np
import onnx
from onnx import helper, numpy_helper


def fuse(model: onnx.ModelProto) -> None:
    """Replace each layer normalisation and GELU of `networks.dinov2`, and widen the input's scaling, in place."""
    graph = model.graph
    constants = {tensor.name: tensor for tensor in graph.initializer}
    maker = {output: node for node in graph.node for output in node.output}
    user = {name: node for node in graph.node for name in node.input}

    def constant(node: onnx.NodeProto) -> str:
        return str(next(name for name in node.input if name in constants))

    def variable(node: onnx.NodeProto) -> str:
        return str(next(name for name in node.input if name not in constants))

    def onward(node: onnx.NodeProto) -> list[onnx.NodeProto]:
        first = user[node.output[0]]
        second = user[first.output[0]]
        return [first, second, user[second.output[0]]]

    for node in graph.node:
        if node.op_type == "Sqrt":
            divide, gain, last = onward(node)
            epsilon = float(numpy_helper.to_array(constants[constant(maker[node.input[0]])]))
            inputs = [maker[divide.input[0]].input[0], constant(gain), constant(last)]
            last.CopyFrom(helper.make_node("LayerNormalization", inputs, last.output, last.name, epsilon=epsilon))
        elif node.op_type == "Erf":
            last, inputs = onward(node)[-1], [variable(maker[node.input[0]])]
            last.CopyFrom(helper.make_node("Gelu", inputs, last.output, last.name, domain="com.microsoft"))
    # Scaling by a row of 8 channels is several times slower than by a whole row of pixels.
    name, width = graph.input[0].name, graph.input[0].type.tensor_type.shape.dim[2].dim_value
    while (node := user[name]).op_type in ("Mul", "Add"):
        tensor, name = constants[constant(node)], node.output[0]
        if tensor.dims:
            tensor.CopyFrom(numpy_helper.from_array(np.tile(numpy_helper.to_array(tensor), (width, 1)), tensor.name))
    if any(node.domain for node in graph.node):
        model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    _drop_unused(graph)


def _drop_unused(graph: onnx.GraphProto) -> None:
    needed = {output.name for output in graph.output}
    for index in reversed(range(len(graph.node))):
        if needed.intersection(graph.node[index].output):
            needed.update(graph.node[index].input)
        else:
            del graph.node[index]
    for index in reversed(range(len(graph.initializer))):
        if graph.initializer[index].name not in needed:
            del graph.initializer[index]
