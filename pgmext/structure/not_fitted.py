"""The error of a search with no result. Importing this module imports scikit-learn."""

from sklearn import exceptions

from pgmext.core import PgmextError


class NotFittedError(PgmextError, exceptions.NotFittedError):
    """A result was asked of a search before `fit`."""
