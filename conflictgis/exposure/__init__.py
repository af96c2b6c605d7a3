"""Adding events and deaths nearby to the rows of a user's file or frame."""
