"""Pull requests and their files."""

from app.github import payloads
from app.github.contents import file_change
from app.github.routes import Routes
from app.model.diff import Diff
from app.model.facts import PullRequest

MOST_LISTED_FILES = 3000


class Pulls(Routes):
    async def get(self, number: int) -> PullRequest:
        data = await self.session.get(f"{self.root}/pulls/{number}")
        return payloads.pull_request(self.repository.id, data)

    async def recently_updated(self, state: str, most: int) -> list[PullRequest]:
        order = {"state": state, "sort": "updated", "direction": "desc"}
        listed = await self.session.all(f"{self.root}/pulls", None, most, **order)
        return [payloads.pull_request(self.repository.id, each) for each in listed]

    async def files(self, number: int) -> Diff:
        """Of whatever the head is now. With MOST_LISTED_FILES of them, there may be more."""
        listed = self.session.each(f"{self.root}/pulls/{number}/files", most=MOST_LISTED_FILES)
        return Diff(tuple([file_change(each) async for each in listed]))
