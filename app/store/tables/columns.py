"""Column types that convert to and from model types, and shorthands for declaring columns."""

from enum import StrEnum
from typing import Any

import sqlalchemy as sa
from pydantic import TypeAdapter, ValidationError
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from app.model.text import storable

metadata = sa.MetaData()

Id = sa.BigInteger
Time = sa.DateTime(timezone=True)


class Strings(sa.TypeDecorator[tuple[str, ...]]):
    impl = ARRAY(sa.Text, as_tuple=True)
    cache_ok = True

    def process_bind_param(self, value: tuple[str, ...] | None, dialect: sa.Dialect) -> Any:
        return None if value is None else _with_storable_text(list(value))


class Choice(sa.TypeDecorator[StrEnum]):
    impl = sa.Text
    cache_ok = True

    def __init__(self, enum: type[StrEnum]) -> None:
        super().__init__()
        self.enum = enum

    def process_bind_param(self, value: StrEnum | None, dialect: sa.Dialect) -> str | None:
        return None if value is None else str(value)

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> StrEnum | None:
        return None if value is None else self.enum(value)


class UnreadableDocument(Exception):
    """Stored JSON does not fit its type."""


class Document(sa.TypeDecorator[Any]):
    """A model value as JSON.

    A field that is added needs a default. One that is renamed or removed needs a migration.
    """

    impl = JSONB(none_as_null=True)
    cache_ok = True

    def __init__(self, shape: Any) -> None:
        super().__init__()
        self.shape = shape
        self._adapter: TypeAdapter[Any] = TypeAdapter(shape)

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> Any:
        return (
            None
            if value is None
            else _with_storable_text(self._adapter.dump_python(value, mode="json"))
        )

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> Any:
        return None if value is None else self.load(value)

    def load(self, stored: Any) -> Any:
        """Convert stored JSON to its type. An unknown field is an error: a save would lose it."""
        try:
            return self._adapter.validate_python(stored, extra="forbid")
        except ValidationError as error:
            # Pydantic's own message quotes the values, which may be secrets.
            first = error.errors()[0]
            path = ".".join(map(str, (error.title, *first["loc"])))
            raise UnreadableDocument(
                f"stored data cannot be read at {path} ({first['msg']}). "
                "Either a newer warpwatch wrote it, or a migration is missing."
            ) from None


def _with_storable_text(value: Any) -> Any:
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, list):
        return [_with_storable_text(item) for item in value]
    if isinstance(value, dict):
        return {
            _with_storable_text(name): _with_storable_text(item) for name, item in value.items()
        }
    return value


def key(name: str, kind: Any = Id) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True, autoincrement=False)


def serial(name: str = "id") -> sa.Column[int]:
    return sa.Column(name, Id, sa.Identity(), primary_key=True)


def required(name: str, kind: Any = sa.Text, default: str | None = None) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, server_default=default and sa.text(default))


def optional(name: str, kind: Any = sa.Text) -> sa.Column[Any]:
    return sa.Column(name, kind)
