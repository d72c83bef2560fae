from dataclasses import asdict

from app.model.commands import Help, Mistake, Mute, Reply
from app.publish.commands.order import Order
from app.store import pulls


async def explain_commands(order: Order, command: Help) -> Reply:
    return Reply("general", "help")


async def correct(order: Order, command: Mistake) -> Reply:
    return Reply("general", "mistake", asdict(command))


async def mute(order: Order, command: Mute) -> Reply:
    async with order.repo.database.transaction() as connection:
        await pulls.update_state(
            connection, order.repo.id, order.comment.number, muted=command.muted
        )
    return Reply("general", "muted" if command.muted else "unmuted")
