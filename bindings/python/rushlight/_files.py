"""Files of tensors: safetensors, npy, npz, and what torch.save writes."""

import os
from collections.abc import Mapping
from typing import Any, Literal

from . import _native
from ._arguments import choose
from ._autograd import context_of
from ._context import Context, Device, context
from ._tensor import Tensor

__all__ = ["NamedTensors", "dict_copy", "load", "load_bytes", "load_tensor", "save", "save_bytes"]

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

    metadata: dict[str, str]

    def __init__(self, /, *arguments: Any, **tensors: Tensor) -> None:
        super().__init__(*arguments, **tensors)
        self.metadata = {}


def _unpacked(loaded: _native.Handle) -> NamedTensors:
    tensors = NamedTensors()
    for index in range(_native.dict_count(loaded)):
        tensors[_native.dict_name(loaded, index)] = _native.dict_tensor(loaded, index)
    for index in range(_native.dict_metadata_count(loaded)):
        key = _native.dict_metadata_key(loaded, index)
        tensors.metadata[key] = _native.dict_metadata(loaded, key)
    return tensors


def _packed(
    tensors: Tensor | Mapping[str, Tensor], metadata: Mapping[str, str] | None = None
) -> tuple[Context, _native.Handle]:
    if isinstance(tensors, Tensor):
        tensors = {"tensor": tensors}
    if not isinstance(tensors, Mapping):
        raise TypeError(f"expected a Tensor or a dict of them, not a {type(tensors).__name__}")
    ctx = context_of(list(tensors.values()))
    packed = _native.dict_new(ctx)
    for name, x in tensors.items():
        _native.dict_set(ctx, packed, name, x)
    if metadata is None:
        metadata = tensors.metadata if isinstance(tensors, NamedTensors) else {}
    for key, value in metadata.items():
        _native.dict_set_metadata(ctx, packed, key, value)
    return ctx, packed


def load(
    path: Path,
    /,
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


def load_bytes(
    data: bytes | bytearray | memoryview,
    /,
    *,
    device: Device | None = None,
    prefix: str | None = None,
    skip_unsupported: bool = False,
) -> NamedTensors:
    """`load` from the bytes of a file."""
    options: _native.LoadOptions = {"prefix": prefix, "skip_unsupported": skip_unsupported}
    return _unpacked(_native.load_memory(context(device), data, options))


def load_tensor(
    path: Path,
    /,
    *,
    device: Device | None = None,
    prefix: str | None = None,
    skip_unsupported: bool = False,
) -> Tensor:
    """`load` for exactly one tensor, as an npy file holds."""
    options: _native.LoadOptions = {"prefix": prefix, "skip_unsupported": skip_unsupported}
    return _native.load_tensor(context(device), os.fsencode(path), options)


def _save_options(format: Format, compress: bool) -> "_native.SaveOptions":
    return {"format": choose("format", format, _FORMATS), "compress": compress}


def save(
    tensors: Tensor | Mapping[str, Tensor],
    path: Path,
    /,
    *,
    metadata: Mapping[str, str] | None = None,
    format: Format = None,
    compress: bool = False,
) -> None:
    """Writes a file in the format that its name ends with. A failure leaves the old file whole.

    Only safetensors keeps `metadata`, which by default is that of NamedTensors.
    """
    options = _save_options(format, compress)
    if isinstance(tensors, Tensor) and not metadata:
        return _native.save_tensor(tensors, os.fsencode(path), options)
    ctx, packed = _packed(tensors, metadata)
    return _native.save(ctx, packed, os.fsencode(path), options)


def save_bytes(
    tensors: Tensor | Mapping[str, Tensor],
    /,
    *,
    metadata: Mapping[str, str] | None = None,
    format: Format = None,
    compress: bool = False,
) -> bytes:
    """The bytes that `save` would write, by default as safetensors."""
    options = _save_options(format, compress)
    ctx, packed = _packed(tensors, metadata)
    room = bytearray(_native.save_memory(ctx, packed, options, bytearray()))
    return bytes(memoryview(room)[: _native.save_memory(ctx, packed, options, room)])


def dict_copy(
    destination: Mapping[str, Tensor],
    source: Mapping[str, Tensor],
    /,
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
    if isinstance(destination, Tensor) or isinstance(source, Tensor):
        raise TypeError("dict_copy takes dicts of tensors")
    _native.dict_copy(*_packed(destination), _packed(source)[1], options)
