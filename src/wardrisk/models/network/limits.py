"""The sizes beyond which learning and prediction refuse, or a search looks no further."""

from wardrisk.errors import InputError

MAX_COLUMNS = 2_000
MAX_STATES = 10_000
MAX_PARENTS = 8
MAX_INDICATORS = 2**34  # rows × states, held as one bit each: 2 GiB
MAX_TABLE_CELLS = 2**16
MAX_SWEEP_CELLS = 2**25  # a family's cells × the states of every candidate parent
MAX_INFERENCE_CELLS = 2**26  # the intermediate tables of one row with missing values: 512 MiB


def require_at_most(limit: int, found: int, what: str, fix: str) -> None:
    """Refuse input that is past a limit."""
    if found > limit:
        raise InputError(f"A network takes at most {limit:,} {what}, but got {found:,}. {fix}")
