"""Passes the arrays of NumPy, PyTorch, CuPy and JAX to and from the engine, through DLPack."""

import importlib
import sys
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core

#: An array of NumPy, PyTorch, CuPy or JAX.
Array: TypeAlias = Any
Output: TypeAlias = Literal["numpy", "torch", "cupy", "jax"]

#: In place of a GPU's ordinal.
HOST = -1

_MODULES = {"numpy": "numpy", "torch": "torch", "cupy": "cupy", "jax": "jax.numpy"}
_DLPACK_GPU_TYPES = (2, 13)  # CUDA's device memory, and its managed memory.
_DLPACK_DEFAULT_STREAM = 1
_HALF_FLOAT_CODES = ("e", "E")  # float16 and bfloat16.


def _is_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def gpu_of(value: Array) -> int:
    """The ordinal of the GPU that holds `value`, or HOST."""
    if _is_tensor(value):
        return int(value.get_device()) if value.is_cuda else HOST
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack_device__"):
        return HOST
    kind, ordinal = value.__dlpack_device__()
    return int(ordinal) if kind in _DLPACK_GPU_TYPES else HOST


def library_of(value: Array) -> Output:
    if _is_tensor(value):
        return "torch"
    package = type(value).__module__.partition(".")[0]
    if package in ("jax", "jaxlib"):
        return "jax"
    return "cupy" if package == "cupy" else "numpy"


def _as_numpy(name: str, value: object) -> NDArray[Any]:
    if _is_tensor(value):
        tensor: Array = value
        tensor = tensor.detach().cpu()
        value = tensor.float() if tensor.dtype is sys.modules["torch"].bfloat16 else tensor
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} must be an array of numbers: {error}") from None
    if array.dtype.char in _HALF_FLOAT_CODES:
        return array.astype(np.float32)
    if array.dtype.kind not in "biuf":
        got = f"an array of {array.dtype}" if array is value else f"a {type(value).__name__}"
        raise TypeError(f"{name} is {got}, but must be an array of real numbers")
    if not (array.dtype.isnative and array.flags.aligned):
        return array.astype(array.dtype.newbyteorder("="))
    return array


class Inputs:
    """One call's arrays, and the stream of `gpu` on which all of them are ready."""

    __slots__ = ("_stream", "_stream_is_torchs", "gpu")

    def __init__(self, gpu: int) -> None:
        self.gpu = gpu
        self._stream: int | None = None
        self._stream_is_torchs = False

    @property
    def stream(self) -> int:
        return self._stream or 0

    def share(self, name: str, value: Array) -> object:
        """What the engine can read in place. Only half floats and odd bytes are copied."""
        if value is None:
            return None
        if _is_tensor(value) and value.is_cuda:
            return self._share_tensor(value)
        if gpu_of(value) == HOST:
            return _as_numpy(name, value)
        if getattr(value.dtype, "char", None) in _HALF_FLOAT_CODES:
            value = value.astype("float32")
        self._stream = self.stream
        return value.__dlpack__(stream=self._stream or _DLPACK_DEFAULT_STREAM)

    def _share_tensor(self, tensor: Array) -> object:
        # Tensor.__dlpack__ would order two streams for each tensor, which takes longer than all
        # the rest of a call. So the engine follows PyTorch's stream itself, once.
        torch = sys.modules["torch"]
        dtype = tensor.dtype
        if dtype is torch.float16 or dtype is torch.bfloat16:
            tensor = tensor.float()
        if not self._stream_is_torchs and self.gpu != HOST:
            stream = torch.cuda.current_stream(self.gpu)
            if self._stream is None:
                self._stream, self._stream_is_torchs = stream.cuda_stream, True
            else:
                stream.synchronize()
        return torch.utils.dlpack.to_dlpack(tensor)

    def on_host(self, **values: Array) -> list[Any]:
        """Each value as a NumPy array, or None. Those on the GPU share one wait."""
        arrays: list[Any] = []
        places, shared = [], []
        for name, value in values.items():
            if value is None:
                arrays.append(None)
            elif (gpu := gpu_of(value)) == HOST:
                arrays.append(self._from_host(name, value))
            elif gpu == self.gpu:
                places.append(len(arrays))
                arrays.append(None)
                shared.append(self.share(name, value))
            else:
                arrays += Inputs(gpu).on_host(**{name: value})
        if shared:
            for place, array in zip(places, _core.download(shared, self.stream), strict=True):
                arrays[place] = array
        return arrays

    def _from_host(self, name: str, value: object) -> NDArray[Any]:
        if isinstance(value, list | tuple) and any(hasattr(item, "__dlpack__") for item in value):
            value = self.on_host(**{f"{name}[{i}]": item for i, item in enumerate(value)})
        return _as_numpy(name, value)


def dense(name: str, value: Array, dtype: type[Any], *axes: int) -> NDArray[Any]:
    """A contiguous host array of shape (N, *axes), which is empty for None."""
    if value is None:
        return np.empty((0, *axes), dtype)
    (array,) = Inputs(HOST).on_host(**{name: value})
    if array.shape[1:] != axes:
        wanted = ", ".join(map(str, ("N", *axes)))
        raise ValueError(f"{name} has shape {array.shape}, but must be ({wanted})")
    if np.issubdtype(dtype, np.integer) and array.dtype != dtype and array.size > 0:
        limits = np.iinfo(dtype)
        if array.dtype.kind == "f" or array.min() < limits.min or array.max() > limits.max:
            raise ValueError(
                f"{name} is {array.dtype} from {array.min()} to {array.max()}, but must hold "
                f"integers from {limits.min} to {limits.max}"
            )
    return np.ascontiguousarray(array, dtype)


def as_points(points: Array) -> Array:
    """`points` as contiguous float32, where they lie."""
    if gpu_of(points) == HOST:
        points = _as_numpy("points", points)
    elif library_of(points) == "numpy":
        raise TypeError(f"points is a {type(points).__name__}, but must be of PyTorch, CuPy or JAX")
    if tuple(points.shape[-1:]) != (3,):
        raise ValueError(f"points has shape {tuple(points.shape)}, but must be (..., 3)")
    if _is_tensor(points):
        return points.detach().float().contiguous()
    if library_of(points) == "jax":
        return points.astype("float32")
    return points.astype("float32", order="C", copy=False)


def result_gpu(output: Output, volume_gpu: int) -> int:
    """Where the engine should leave a result that `output` is to wrap."""
    if output not in _MODULES:
        raise ValueError(f"output is {output!r}, but must be one of {', '.join(_MODULES)}")
    return HOST if output == "numpy" else volume_gpu


def wrap(result: Any, output: Output) -> Array:
    """A result of the engine's, or None, as an array of the `output` library."""
    if result is None:
        return None
    if output == "numpy":
        return np.asarray(result)
    library = importlib.import_module(_MODULES[output])
    if output == "cupy" and gpu_of(result) == HOST:
        return library.asarray(np.asarray(result))
    return library.from_dlpack(result)
