"""Who may give which command."""

from app.model import commands
from app.model.commands import Command
from app.model.merge_policy import MergePolicy
from app.model.people import Role


def role_needed(command: Command, by_author: bool, policy: MergePolicy) -> Role:
    match command:
        case commands.Help() | commands.Mistake():
            return Role.NONE
        case commands.Merge(flag=str()) | commands.Revert():
            return Role[policy.force_role.upper()]
        case commands.Merge(rebase=False) if by_author and policy.by_author:
            return Role.NONE
        case commands.CancelMerge() | commands.Close() | commands.Refresh() if by_author:
            return Role.NONE
        case commands.Label() | commands.Close() | commands.Refresh():
            return Role.TRIAGE
        case _:
            return Role.WRITE
