"""Passes the arrays of NumPy, PyTorch, CuPy and JAX to and from the engine, through DLPack."""

import importlib
import sys
from collections.abc import Set
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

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


def to_host(name: str, value: Array) -> NDArray[Any]:
    """`value` as a NumPy array. Only GPU arrays, half floats and odd bytes are copied."""
    given = value
    if isinstance(value, np.ndarray):
        pass
    elif _is_tensor(value):
        value = value.detach().cpu()
        value = value.float() if value.dtype is sys.modules["torch"].bfloat16 else value
    elif isinstance(value, list | tuple):
        value = [to_host(name, item) if hasattr(item, "__dlpack__") else item for item in value]
    elif library_of(value) == "cupy":
        value = value.get()
    elif hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        value = np.from_dlpack(value)
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} must be an array of numbers: {error}") from None
    if array.dtype.char in _HALF_FLOAT_CODES:
        return array.astype(np.float32)
    if array.dtype.kind not in "biuf":
        got = f"an array of {array.dtype}" if array.ndim else f"of type {type(given).__name__}"
        raise TypeError(f"{name} is {got}, but must be an array of real numbers")
    if not (array.dtype.isnative and array.flags.aligned):
        return array.astype(array.dtype.newbyteorder("="))
    return array


def _torch_stream(torch: Any, gpu: int) -> int:
    try:
        # What Triton calls: the public way takes several microseconds.
        return int(torch._C._cuda_getCurrentRawStream(gpu))
    except AttributeError:
        return int(torch.cuda.current_stream(gpu).cuda_stream)


class Inputs:
    """Shares one call's arrays with the engine. On `gpu`, all of them are ready in `stream`.

    The engine checks the values of host images only. So a GPU image whose name is in `unchecked`
    goes through the host, once, and `checked` lists those names.
    """

    __slots__ = ("_follows", "_torch", "_unchecked", "checked", "gpu", "stream")

    def __init__(self, gpu: int, unchecked: Set[str] = frozenset()) -> None:
        self.gpu = gpu
        self._unchecked = unchecked
        self.checked: tuple[str, ...] = ()
        self.stream = 0
        self._follows: Literal["torch", "default"] | None = None
        self._torch: Any = sys.modules.get("torch")

    def share(self, name: str, value: Array) -> object:
        """What the engine can read in place."""
        if name in self._unchecked and name not in self.checked:
            self.checked += (name,)
            has_scale = name != "color" or "float" in str(getattr(value, "dtype", ""))
            if has_scale and library_of(value) != "numpy" and gpu_of(value) == self.gpu:
                return to_host(name, value)
        torch = self._torch
        if torch is not None and isinstance(value, torch.Tensor) and value.is_cuda:
            dtype = value.dtype
            if dtype is torch.float16 or dtype is torch.bfloat16:
                value = value.float()
            # Tensor.__dlpack__ would order two streams for each tensor, which takes longer than
            # all the rest of a call. So the engine follows PyTorch's stream itself, once.
            if self._follows is None and self.gpu != HOST:
                self._follows, self.stream = "torch", _torch_stream(torch, self.gpu)
            elif self._follows == "default":
                torch.cuda.current_stream(self.gpu).synchronize()
            return torch.utils.dlpack.to_dlpack(value)
        if isinstance(value, np.ndarray) or gpu_of(value) == HOST:
            return to_host(name, value)
        if getattr(getattr(value, "dtype", None), "char", None) in _HALF_FLOAT_CODES:
            value = value.astype("float32")
        self._follows = self._follows or "default"
        return value.__dlpack__(stream=self.stream or _DLPACK_DEFAULT_STREAM)

    def share_matrix(self, name: str, value: Array) -> object:
        """Unlike an image, a matrix may lie on any device."""
        if value is None:
            return None
        if self.gpu != HOST and gpu_of(value) == self.gpu:
            return self.share(name, value)
        return to_host(name, value)


def numbers(name: str, value: Array, shape: tuple[int, ...]) -> NDArray[np.float64]:
    array = to_host(name, value)
    if array.shape != shape:
        raise ValueError(f"{name} has shape {array.shape}, but must be {shape}")
    return array.astype(np.float64)


def dense(name: str, value: Array, dtype: type[Any], *axes: int) -> NDArray[Any]:
    """A contiguous host array of shape (N, *axes), which is empty for None."""
    if value is None:
        return np.empty((0, *axes), dtype)
    array = to_host(name, value)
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
        points = to_host("points", points)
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
