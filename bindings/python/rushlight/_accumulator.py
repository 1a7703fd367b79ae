"""The SVD accumulator of rushlight.linalg."""

from . import _native
from ._context import Context, Device, context, locked
from ._dtypes import DType
from ._tensor import Tensor

__all__ = ["SVDAccumulator"]


class SVDAccumulator:
    """The singular values and right vectors of a matrix that arrives in blocks of rows."""

    def __init__(
        self, columns: int, /, *, dtype: DType = DType.float64, device: Device | None = None
    ) -> None:
        self._context = context(device)
        self._handle = _native.svd_accumulator_new(self._context, dtype, columns)

    @property
    def device(self) -> Context:
        return self._context

    @property
    def shape(self) -> tuple[int, int]:
        """That of all the rows so far."""
        with locked(self._context):
            rows = _native.svd_accumulator_rows(self._handle)
        return rows, _native.svd_accumulator_columns(self._handle)

    @property
    def dtype(self) -> DType:
        return DType(_native.svd_accumulator_dtype(self._handle))

    def add(self, block: Tensor, /) -> None:
        """Adds a block of rows, or one row."""
        _native.svd_accumulator_add(self._context, self._handle, block)

    def merge(self, other: "SVDAccumulator", /) -> None:
        """Adds all the rows that `other` has been given."""
        with locked(self._context, other._context):
            _native.svd_accumulator_merge(self._context, self._handle, other._handle)

    def r(self) -> Tensor:
        """The R of the rows' QR factorization. As a block it stands for them all."""
        return _native.svd_accumulator_r(self._context, self._handle)

    def svd(self) -> tuple[Tensor, Tensor]:
        """The S and Vh of the thin SVD of all the rows so far."""
        s, vh = _native.svd_accumulator_svd(self._context, self._handle, "s vh")
        return s, vh

    def svdvals(self) -> Tensor:
        """S alone."""
        return _native.svd_accumulator_svd(self._context, self._handle, "s")[0]
