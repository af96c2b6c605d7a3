"""Keys that follow from publishers' ids alone, so that every database gives a row the same one.

All stay under 10^15: a spreadsheet, and R when it saves a file, keep only 15 digits.
"""

import hashlib

# A publisher with numeric ids has a block of this size. GED's begins at 0, so its keys are its ids.
BLOCK = 10**11
FIRST_HASHED = 10**12


def hashed_key(*parts: object) -> int:
    digest = hashlib.blake2b("\x1f".join(map(str, parts)).encode(), digest_size=8).digest()
    return FIRST_HASHED + int.from_bytes(digest) % (10**15 - FIRST_HASHED)
