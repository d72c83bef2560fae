from enum import IntEnum


class Role(IntEnum):
    """A person's access to a repository."""

    NONE = 0
    READ = 1
    TRIAGE = 2
    WRITE = 3
    MAINTAIN = 4
    ADMIN = 5
