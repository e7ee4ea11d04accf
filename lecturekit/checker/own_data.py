"""Random numbers of a student's own."""

import unicodedata

import numpy as np


def student_rng(student_id: str | int) -> np.random.Generator:
    """A generator that depends on this ID alone. Case and the spaces around it do not matter."""
    if not (plain := plain_id(student_id)):
        print("Your ID is blank, so these are not your own data. Type it, and run all cells again.")
    return np.random.default_rng([len(plain), *plain.encode()])


def plain_id(student_id: object) -> str:
    """The ID as it is compared."""
    return unicodedata.normalize("NFKC", str(student_id)).strip().casefold()
