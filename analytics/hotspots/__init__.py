"""Hot spots: units whose neighbourhood has more violence than chance would give it."""
