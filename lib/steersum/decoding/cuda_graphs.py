"""Replaying a function as a CUDA graph, so that a decode step is one launch instead of a thousand."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from steersum.models.device import copy_to_device


@dataclass
class CapturedGraph:
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    output: Tensor


class GraphCache:
    """Holds one graph per combination of input shapes. Off CUDA, or if capture fails, it runs eagerly."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.is_enabled = device.type == "cuda"
        self.graphs: dict[tuple[torch.Size, ...], CapturedGraph] = {}
        if self.is_enabled:
            self.memory_pool = torch.cuda.graph_pool_handle()
            self.stream = torch.cuda.Stream(device)

    def run_function(self, function: Callable[..., Tensor], *host_inputs: Tensor) -> Tensor:
        """Return `function` of `host_inputs` on the device. It must be the same function in every call."""
        shapes = tuple(tensor.shape for tensor in host_inputs)
        if captured := self.graphs.get(shapes):
            for static_input, host_input in zip(captured.inputs, host_inputs, strict=True):
                static_input.copy_(host_input, non_blocking=True)
            captured.graph.replay()
            return captured.output.clone()
        inputs = [copy_to_device(tensor, self.device) for tensor in host_inputs]
        output = function(*inputs)  # also compiles the kernels, which capture cannot do
        if self.is_enabled:
            try:
                self.graphs[shapes] = self._capture_graph(function, inputs)
            except torch.OutOfMemoryError:
                raise
            except RuntimeError as error:
                self.is_enabled = False
                cause = str(error).splitlines()[0]
                warnings.warn(f"CUDA graph capture failed, so decoding is slower: {cause}", stacklevel=2)
        return output

    def _capture_graph(self, function: Callable[..., Tensor], inputs: list[Tensor]) -> CapturedGraph:
        # Unlike `torch.cuda.graph`, this restores the current stream when the capture fails.
        graph = torch.cuda.CUDAGraph()
        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream):
            graph.capture_begin(self.memory_pool, capture_error_mode="thread_local")
            try:
                output = function(*inputs)
            finally:
                graph.capture_end()
        torch.cuda.current_stream().wait_stream(self.stream)
        return CapturedGraph(graph, inputs, output)
