"""Sizes past which a call is refused, rather than left to exhaust the memory."""

MATRIX_ENTRIES = 2**28  # 2 GiB: a distance matrix, or a dense plan
WORKSPACE_FLOATS = 2**29  # 4 GiB: what the compiled kernels need for one pair
DENSE_CELLS = 2**26  # a pair that is solved without a band holds about eight such arrays


def check_matrix_size(rows: int, columns: int, what: str, remedy: str, limit: int = MATRIX_ENTRIES) -> None:
    if rows * columns > limit:
        raise ValueError(f"{what} of {rows:,} × {columns:,} is over the limit of {limit:,} entries. {remedy}")


def check_workspace(floats: int, n: int, m: int, remedy: str) -> None:
    if floats > WORKSPACE_FLOATS:
        raise ValueError(
            f"Comparing sequences of {n:,} and {m:,} frames needs {floats / 2**27:.1f} GiB, "
            f"over the limit of {WORKSPACE_FLOATS / 2**27:g} GiB. {remedy}"
        )
