"""One module per publisher: its columns, and how they map to events and locations."""
