"""The one error that users are meant to see, and any failure in one line."""


class UsageError(Exception):
    """A problem that the user can mend. Its text is one line with the cause and the remedy."""


def describe_failure(error: Exception) -> str | None:
    """One line for a failure that the user can act on; None for a bug, which keeps its traceback."""
    import psycopg

    if isinstance(error, psycopg.Error):
        parts = (error.diag.message_primary or str(error), error.diag.message_hint)
        return " ".join(". ".join(part for part in parts if part).split())
    if isinstance(error, UsageError | OSError):
        return str(error)
    if isinstance(error, UnicodeEncodeError) and "surrogate" in error.reason:
        near = error.object[max(error.start - 40, 0) : error.end + 20]
        return f"{near!a} is not UTF-8. Rename the file or retype the text, in a UTF-8 locale."
    return None
