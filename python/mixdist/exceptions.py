"""The package's warning and error types."""


class TableWarning(UserWarning):
    """Something in a table was read in a way that its owner may not have meant."""


class NotFittedError(ValueError, AttributeError):
    """A call needs `fit` first."""
