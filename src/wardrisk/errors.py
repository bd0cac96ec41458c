"""The errors that a command reports in a few lines, without a traceback."""


class WardriskError(Exception):
    """A failure that the user can act on. The message names the cause and the fix."""

    exit_code = 1


class InputError(WardriskError, ValueError):
    """A mistake in input or configuration. The message may cite a file and row, never a patient."""

    exit_code = 2


class BrokenExtract(InputError):
    """A file is damaged, or a table has lost too much to be trusted. The ward list reports this as a refusal."""


class Refused(WardriskError):
    """A safeguard said no: a promotion gate, a stopped feed or a monitoring breach."""

    exit_code = 3


class Busy(WardriskError):
    """Another command holds the workspace. The code is EX_TEMPFAIL: try again later."""

    exit_code = 75
