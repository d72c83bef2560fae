from app.analysis.ghstack import prefix_of
from app.model.commands import Rebase, Reply
from app.model.merging import Refuse
from app.model.stacks import Stack, StackKind
from app.publish.commands.order import Order
from app.publish.merging import rebasing
from app.publish.merging.stack import stack_under


async def rebase(order: Order, command: Rebase) -> Reply:
    pull = order.look.pull
    moved_by_us = pull.head_sha in {each.new for each in await order.rewrites(pull.number)}
    if not moved_by_us and (objection := order.objection_to_head()):
        return objection
    alone = Stack(StackKind.ALONE, pull.base_ref, (pull,))
    stack = await stack_under(order.repo, pull) if prefix_of(pull) else alone
    done = stack if isinstance(stack, Refuse) else await rebasing.rebase(order, stack, command.onto)
    if isinstance(done, Refuse):
        return order.refusal("rebased", done)
    values = {"onto": done.onto, "head": done.head, "branch": pull.head_ref}
    return Reply("git", "rebased", values | {"ghstack": prefix_of(pull) and pull.url})
