"""Civil war onset: prediction, the effect of growth, and growth after war."""
