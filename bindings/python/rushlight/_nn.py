"""The functions of rushlight.nn."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

from . import _native
from ._arguments import Sizes, as_tuple, choose, positive
from ._context import Device, context
from ._dtypes import DType
from ._elementwise import sigmoid, tanh
from ._errors import ShapeError
from ._random import Generator
from ._tensor import Tensor

__all__ = [
    "adaptive_avg_pool2d",
    "avg_pool2d",
    "batch_norm",
    "conv2d",
    "cross_entropy",
    "dropout",
    "dropout2d",
    "embedding",
    "gelu",
    "initial_parameters",
    "layer_norm",
    "linear",
    "log_softmax",
    "max_pool2d",
    "mse_loss",
    "nll_loss",
    "relu",
    "sigmoid",
    "softmax",
    "tanh",
]

Reduction = Literal["mean", "sum", "none"]
_REDUCTIONS = {"mean": _native.LOSS_MEAN, "sum": _native.LOSS_SUM, "none": _native.LOSS_NONE}


def _pair(name: str, sizes: Any) -> tuple[Any, Any]:
    given = as_tuple(sizes)
    if len(given) not in (1, 2):
        raise ValueError(f"{name} is {sizes}, but must be one size or two")
    return given[0], given[-1]


def _window(**given: Sizes | None) -> Any:
    """Options such as `stride_height`, from arguments such as `stride`."""
    options = {}
    for name, sizes in given.items():
        if sizes is not None:
            for side, size in zip(("height", "width"), _pair(name, sizes), strict=True):
                options[f"{name}_{side}"] = size if name == "padding" else positive(name, size)
    return options


def initial_parameters(
    shape: Sizes,
    /,
    *,
    dtype: DType = DType.float32,
    device: Device | None = None,
    generator: Generator | None = None,
) -> tuple[Tensor, Tensor]:
    """The weight, of `shape`, and the bias with which PyTorch starts a linear or a convolution."""
    weight, bias = (generator or Generator())._advance(
        lambda state: _native.initial_parameters(
            context(device), state, dtype, as_tuple(shape), "weight bias"
        )
    )
    return weight, bias


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """input @ weight.T + bias."""
    return _native.linear(input, weight, bias)


def _written_back(input: Tensor, result: Tensor, inplace: bool) -> Tensor:
    if not inplace:
        return result
    _native.copy(input, result)
    return input


def relu(input: Tensor, inplace: bool = False) -> Tensor:
    """The larger of each element and zero."""
    return _written_back(input, _native.relu(input), inplace)


def gelu(input: Tensor, *, approximate: Literal["none", "tanh"] = "none") -> Tensor:
    """input * (1 + erf(input / sqrt(2))) / 2."""
    return choose("approximate", approximate, {"none": _native.gelu, "tanh": _native.gelu_tanh})(
        input
    )


def softmax(input: Tensor, dim: int) -> Tensor:
    """exp(input) over its sum along `dim`."""
    return _native.softmax(input, dim)


def log_softmax(input: Tensor, dim: int) -> Tensor:
    """The logarithm of `softmax`, which stays finite where that underflows."""
    return _native.log_softmax(input, dim)


def _drop(
    function: Callable[..., Tensor],
    input: Tensor,
    p: float,
    inplace: bool,
    generator: Generator | None,
) -> Tensor:
    result = (generator or Generator())._advance(lambda state: function(state, input, p))
    return _written_back(input, result, inplace)


def dropout(
    input: Tensor,
    p: float = 0.5,
    training: bool = True,
    inplace: bool = False,
    *,
    generator: Generator | None = None,
) -> Tensor:
    """Zeroes each element with probability `p`, and scales up the rest."""
    return _drop(_native.dropout, input, p, inplace, generator) if training else input


def dropout2d(
    input: Tensor,
    p: float = 0.5,
    training: bool = True,
    inplace: bool = False,
    *,
    generator: Generator | None = None,
) -> Tensor:
    """`dropout` of whole channels of [batch, channels, ...]."""
    return _drop(_native.dropout_channels, input, p, inplace, generator) if training else input


def batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """Normalizes each channel. In training it updates the running statistics."""
    tensors = input, running_mean, running_var, weight, bias
    if training:
        return _native.batch_norm_training(*tensors, momentum, eps)
    return _native.batch_norm(*tensors, eps)


def layer_norm(
    input: Tensor,
    normalized_shape: Sizes,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    """Normalizes over the last axes, which have the shape `normalized_shape`."""
    sizes = as_tuple(normalized_shape)
    if input.shape[-len(sizes) :] != sizes:
        raise ShapeError(f"shape {input.shape} does not end with {sizes}")
    return _native.layer_norm(input, len(sizes), weight, bias, eps)


def embedding(input: Tensor, weight: Tensor, padding_idx: int | None = None) -> Tensor:
    """The rows of `weight` that `input` names."""
    return _native.embedding(
        input,
        weight,
        {"has_padding_index": padding_idx is not None, "padding_index": padding_idx or 0},
    )


def conv2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes | Literal["valid", "same"] = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> Tensor:
    """Slides filters over images of [batch, channels, height, width]."""
    options = _window(stride=stride, dilation=dilation) | {"groups": positive("groups", groups)}
    if isinstance(padding, str):
        options["same_padding"] = choose("padding", padding, {"valid": False, "same": True})
    else:
        options |= _window(padding=padding)
    return _native.conv2d(input, weight, bias, options)


def max_pool2d(
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """The largest element of each window; with `return_indices`, also where it is."""
    options = _window(stride=stride, padding=padding, dilation=dilation) | {"ceil_mode": ceil_mode}
    arguments = input, *_pair("kernel_size", kernel_size), options
    largest = _native.max_pool2d(*arguments)
    return (largest, _native.max_pool2d_indices(*arguments)) if return_indices else largest


def avg_pool2d(
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Tensor:
    """The mean of each window."""
    options = _window(stride=stride, padding=padding) | {
        "ceil_mode": ceil_mode,
        "exclude_padding": not count_include_pad,
        "divisor": positive("divisor_override", divisor_override),
    }
    return _native.avg_pool2d(input, *_pair("kernel_size", kernel_size), options)


def adaptive_avg_pool2d(input: Tensor, output_size: int | Sequence[int | None]) -> Tensor:
    """Means over windows chosen to give this height and width. None keeps that of `input`."""
    height, width = _pair("output_size", output_size)
    return _native.adaptive_avg_pool2d(
        input,
        input.shape[-2] if height is None else height,
        input.shape[-1] if width is None else width,
    )


def _class_options(
    ignore_index: int, reduction: Reduction, smoothing: float
) -> "_native.ClassLossOptions":
    ignoring = ignore_index != -100
    return {
        "reduction": choose("reduction", reduction, _REDUCTIONS),
        "has_ignore_index": ignoring,
        "ignore_index": ignore_index if ignoring else 0,
        "label_smoothing": smoothing,
    }


def nll_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    *,
    ignore_index: int = -100,
    reduction: Reduction = "mean",
) -> Tensor:
    """The negative log-likelihood of the classes `target`, given log-probabilities."""
    return _native.nll_loss(input, target, weight, _class_options(ignore_index, reduction, 0))


def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    *,
    ignore_index: int = -100,
    reduction: Reduction = "mean",
    label_smoothing: float = 0,
) -> Tensor:
    """`nll_loss` of the `log_softmax` of logits. `target` holds classes or probabilities."""
    return _native.cross_entropy(
        input, target, weight, _class_options(ignore_index, reduction, label_smoothing)
    )


def mse_loss(input: Tensor, target: Tensor, *, reduction: Reduction = "mean") -> Tensor:
    """The squared error of two tensors of one shape."""
    return _native.mse_loss(input, target, choose("reduction", reduction, _REDUCTIONS))
