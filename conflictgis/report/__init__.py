"""The monthly situation report. SQL gives every figure; these modules choose, word and lay them out."""
