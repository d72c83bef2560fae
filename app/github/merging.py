"""A branch's rules, and the merge itself."""

from app.github.routes import Routes, segment
from app.model.facts import PullRequest
from app.model.merging import Gate, Review

_GATE = """
query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    squashMergeAllowed mergeCommitAllowed rebaseMergeAllowed
    pullRequest(number: $number) { reviewDecision mergeable }
  }
}"""
_METHODS = {
    "squash": "squashMergeAllowed",
    "merge": "mergeCommitAllowed",
    "rebase": "rebaseMergeAllowed",
}
_REVIEWS = {"REVIEW_REQUIRED": Review.REQUIRED, "CHANGES_REQUESTED": Review.CHANGES_REQUESTED}
# Those that we enforce, and those that a merge through the API cannot break.
_UNDERSTOOD_RULES = {
    "pull_request",
    "required_status_checks",
    "creation",
    "deletion",
    "non_fast_forward",
}


class Merging(Routes):
    async def gate(self, pull: PullRequest) -> Gate:
        owner, _, name = self.repository.full_name.partition("/")
        data = (await self.session.graphql(_GATE, owner=owner, name=name, number=pull.number))[
            "repository"
        ]
        rules = await self.session.all(f"{self.root}/rules/branches/{segment(pull.base_ref)}")
        branch = await self.session.get(f"{self.root}/branches/{segment(pull.base_ref)}")
        classic = (branch.get("protection") or {}).get("required_status_checks") or {}
        required = [
            check["context"]
            for rule in rules
            if rule["type"] == "required_status_checks"
            for check in rule["parameters"]["required_status_checks"]
        ]
        return Gate(
            review=_REVIEWS.get(data["pullRequest"]["reviewDecision"], Review.SATISFIED),
            conflicts={"MERGEABLE": False, "CONFLICTING": True}.get(
                data["pullRequest"]["mergeable"]
            ),
            methods=tuple(method for method, allowed in _METHODS.items() if data[allowed]),
            required_checks=tuple(dict.fromkeys([*required, *classic.get("contexts", ())])),
            unknown_rules=tuple(sorted({rule["type"] for rule in rules} - _UNDERSTOOD_RULES)),
        )

    async def merge(self, pull: PullRequest, method: str, title: str, message: str) -> str:
        """Naming the head makes GitHub refuse if it has moved."""
        body = {
            "sha": pull.head_sha,
            "merge_method": method,
            "commit_title": title,
            "commit_message": message,
        }
        return str(
            (await self.session.write("PUT", f"{self.root}/pulls/{pull.number}/merge", body))["sha"]
        )
