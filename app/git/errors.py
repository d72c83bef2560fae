class GitError(Exception):
    pass


class GitFailed(GitError):
    """Git could not do its work. A push may have taken effect all the same."""


class Conflict(GitError):
    def __init__(self, paths: tuple[str, ...]) -> None:
        super().__init__(", ".join(paths))
        self.paths = paths


class LeaseLost(GitError):
    """A branch is no longer where we saw it. Nothing was pushed."""


class PushRefused(GitError):
    """The server's rules said no. Nothing was pushed."""


class NotReplayable(GitError):
    """One by one, the commits do not add up to the change, or there are too many."""
