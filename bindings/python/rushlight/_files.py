"""Files of tensors: safetensors, npy, npz, and what torch.save writes."""

import os
from collections.abc import Mapping
from typing import Any, Literal

from . import _native
from ._arguments import choose
from ._autograd import context_of
from ._context import Context, Device, context
from ._tensor import Tensor

__all__ = ["NamedTensors", "copy_named", "dumps", "load", "load_tensor", "loads", "save"]

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Format = Literal["safetensors", "npy", "npz", "pytorch"] | None
_FORMATS = {
    None: _native.FILE_AUTO,
    "safetensors": _native.FILE_SAFETENSORS,
    "npy": _native.FILE_NPY,
    "npz": _native.FILE_NPZ,
    "pytorch": _native.FILE_PYTORCH,
}


class NamedTensors(dict[str, Tensor]):
    """A dict of tensors, with the file's named pieces of text in `metadata`."""

    def __init__(self, *arguments: Any, **tensors: Tensor) -> None:
        super().__init__(*arguments, **tensors)
        self.metadata: dict[str, str] = {}


def _unpacked(loaded: _native.Handle) -> NamedTensors:
    tensors = NamedTensors()
    for index in range(_native.dict_count(loaded)):
        tensors[_native.dict_name(loaded, index)] = _native.dict_tensor(loaded, index)
    for index in range(_native.dict_metadata_count(loaded)):
        key = _native.dict_metadata_key(loaded, index)
        tensors.metadata[key] = _native.dict_metadata(loaded, key)
    return tensors


def _packed(
    tensors: Mapping[str, Tensor], metadata: Mapping[str, str] | None = None
) -> tuple[Context, _native.Handle]:
    if not isinstance(tensors, Mapping):
        raise TypeError(f"expected a Tensor or a dict of them, not a {type(tensors).__name__}")
    ctx = context_of(list(tensors.values()))
    packed = _native.dict_new(ctx)
    for name, x in tensors.items():
        _native.dict_set(ctx, packed, name, x)
    for key, value in (getattr(tensors, "metadata", {}) if metadata is None else metadata).items():
        _native.dict_set_metadata(ctx, packed, key, value)
    return ctx, packed


def load(
    path: Path,
    *,
    device: Device | None = None,
    prefix: str | None = None,
    skip_unsupported: bool = False,
) -> NamedTensors:
    """The tensors of a file, whose content tells its format. Nothing in it is ever executed.

    A nested checkpoint gets dotted names. `prefix` picks the names that begin with it, without it.
    """
    options: _native.LoadOptions = {"prefix": prefix, "skip_unsupported": skip_unsupported}
    return _unpacked(_native.load(context(device), os.fsencode(path), options))


def loads(
    data: bytes | bytearray | memoryview,
    *,
    device: Device | None = None,
    prefix: str | None = None,
    skip_unsupported: bool = False,
) -> NamedTensors:
    """`load` from the bytes of a file."""
    options: _native.LoadOptions = {"prefix": prefix, "skip_unsupported": skip_unsupported}
    return _unpacked(_native.load_memory(context(device), data, options))


def load_tensor(path: Path, *, device: Device | None = None) -> Tensor:
    """The tensor of a file that holds exactly one, as an npy file does."""
    return _native.load_tensor(context(device), os.fsencode(path), None)


def save(
    path: Path,
    tensors: Tensor | Mapping[str, Tensor],
    *,
    metadata: Mapping[str, str] | None = None,
    format: Format = None,
    compress: bool = False,
) -> None:
    """Writes a file in the format that its name ends with. A failure leaves the old file whole."""
    options: _native.SaveOptions = {
        "format": choose("format", format, _FORMATS),
        "compress": compress,
    }
    if isinstance(tensors, Tensor) and not metadata:
        return _native.save_tensor(tensors, os.fsencode(path), options)
    ctx, packed = _packed({"tensor": tensors} if isinstance(tensors, Tensor) else tensors, metadata)
    return _native.save(ctx, packed, os.fsencode(path), options)


def dumps(
    tensors: Tensor | Mapping[str, Tensor],
    *,
    metadata: Mapping[str, str] | None = None,
    format: Format = None,
    compress: bool = False,
) -> bytes:
    """The bytes that `save` would write, by default as safetensors."""
    options: _native.SaveOptions = {
        "format": choose("format", format, _FORMATS),
        "compress": compress,
    }
    ctx, packed = _packed({"tensor": tensors} if isinstance(tensors, Tensor) else tensors, metadata)
    room = bytearray(_native.save_memory(ctx, packed, options, bytearray()))
    return bytes(memoryview(room)[: _native.save_memory(ctx, packed, options, room)])


def copy_named(
    destination: Mapping[str, Tensor],
    source: Mapping[str, Tensor],
    *,
    prefix: str | None = None,
    allow_missing: bool = False,
    allow_unexpected: bool = False,
    cast: bool = False,
) -> None:
    """Writes each tensor of `source` into its namesake, like PyTorch's load_state_dict."""
    options: _native.DictCopyOptions = {
        "prefix": prefix,
        "allow_missing": allow_missing,
        "allow_unexpected": allow_unexpected,
        "cast": cast,
    }
    _native.dict_copy(*_packed(destination), _packed(source)[1], options)
