"""Tuning, and the size hints that follow from it."""

from dataclasses import astuple, dataclass

from wheelhouse_ep import _native

from deep_ep._settings import group_size_or_default, result_rows_or_default


@dataclass(frozen=True)
class Config:
    """Results never depend on it. `num_sms` is the most blocks of a dispatch or a combine on a GPU, and must
    be the same on all ranks. With the two `recv` capacities it also sets the size hints. A small buffer
    lowers the number of blocks."""

    num_sms: int = 20
    num_max_nvl_chunked_send_tokens: int = 6
    num_max_nvl_chunked_recv_tokens: int = 256
    num_max_rdma_chunked_send_tokens: int = 6
    num_max_rdma_chunked_recv_tokens: int = 256

    def __post_init__(self) -> None:
        if self.num_sms < 0:
            raise ValueError(f"num_sms must not be negative: {self}")
        if min(astuple(self)[1:]) < 1:
            raise ValueError(f"the numbers of tokens must be positive: {self}")

    def get_nvl_buffer_size_hint(
        self,
        hidden_bytes: int,
        num_ranks: int,
        nvl_group_size: int | None = None,
        result_rows: int | None = None,
    ) -> int:
        """A good `num_nvl_bytes`. Pass the same `nvl_group_size` as to `Buffer`.

        On a GPU, `result_rows` makes room for that many rows to be written and read in place. Its default is
        $WHEELHOUSE_EP_RESULT_ROWS, else 0.
        """
        lanes = group_size_or_default(nvl_group_size)
        # There is a pipe for each source rank, so with more groups each has less to carry.
        groups = max(1, num_ranks // max(lanes, 1))
        rows = self.num_max_nvl_chunked_recv_tokens * max(1, self.num_sms // (2 * groups))
        return _native.nvl_size_hint(
            num_ranks, lanes, hidden_bytes, rows, result_rows_or_default(result_rows)
        )

    def get_rdma_buffer_size_hint(
        self, hidden_bytes: int, num_ranks: int, nvl_group_size: int | None = None
    ) -> int:
        """A good `num_rdma_bytes` for dispatch and combine; 0 if the ranks are one group."""
        lanes = group_size_or_default(nvl_group_size)
        rows = self.num_max_rdma_chunked_recv_tokens * max(1, self.num_sms // 4)
        return _native.rdma_size_hint(num_ranks, lanes, hidden_bytes, rows)
