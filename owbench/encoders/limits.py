"""Sizes beyond which an encoder refuses its input, before it allocates anything."""

# The values in any one array, such as all the vectors that one call returns: 2 GiB.
MAX_VALUES = 2**28
# The side of a matrix between features. Its vector has over a million values for each sequence.
MAX_MATRIX_FEATURES = 1500

REDUCE_FIRST = "Reduce the features first: use reducer=pca dim=50, or PCA(50) in a pipeline."


def check_values(count: int, what: str, remedy: str) -> None:
    """Raise a ValueError if an array of `count` values is over the limit."""
    if count > MAX_VALUES:
        raise ValueError(
            f"{what} would take {count / 2**27:,.1f} GiB, over the limit of {MAX_VALUES / 2**27:g} GiB. "
            f"{remedy}"
        )


def check_matrix_features(n_features: int, name: str, remedy: str = REDUCE_FIRST) -> None:
    """Raise a ValueError if a symmetric matrix between this many features is over the limit."""
    if n_features > MAX_MATRIX_FEATURES:
        size = n_features * (n_features + 1) // 2
        raise ValueError(
            f"{name} would turn {n_features:,} features into {size:,} values for each sequence. "
            f"The limit is {MAX_MATRIX_FEATURES:,} features. {remedy}"
        )
