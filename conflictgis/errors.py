"""The one error that users are meant to see."""


class UsageError(Exception):
    """A problem that the user can mend. Its text is one line with the cause and the remedy."""
