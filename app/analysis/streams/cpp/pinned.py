"""Works out which host buffers are pinned, and how long they live."""

import re
from typing import NamedTuple

from app.analysis.streams.cpp.source import CppSource, Function

_PINNED = re.compile(r"(?i)(?<!un)pinned(?!_memory\(false)|pin_memory|page_?locked")
_ALLOCATION = re.compile(r"(?:MallocHost|HostAlloc|HostMalloc|AllocHost|HostRegister)\w*\s*\(")
_ALLOCATED = re.compile(_ALLOCATION.pattern + r"[^,;]*?(\w+)(?:\.data\(\)|\[[^\]]*\])?[\s)]*,")
_ALIAS = re.compile(r"\busing\s+(\w+)\s*=([^;]*);|\btypedef\b([^;]*)\b(\w+)\s*;")
_DESTRUCTOR = re.compile(r"~(\w+)\s*\(\s*\)[^;{]*\{[^}]{0,400}?(?:FreeHost|HostFree)")
_MEMBER = re.compile(r"(?<![\w:])([\w:]++(?:<[^;(){}]*>)?)\s++(\w++)\s*[;{]")
_DELETER = re.compile(
    r"struct\s+(\w+)\s*\{\s*void\s+operator\s*\(\)[^}]{0,200}?(?:FreeHost|HostFree)"
)
_NOT_AN_OWNER = re.compile(r"\b(?:static|thread_local|return)\b|[*&]\s*$|span|view|(?<!unique)_ptr")
_MAKES_OWNER = re.compile(
    r"\b(?:make_|empty|zeros|full|tensor)\w*\s*[(<]|(?:pin_memory|pinned\w*)\(|>\s*[({]"
)
_POINTER_INTO = re.compile(
    r"=\s*(?:[\w:]+_(?:cast|span)\s*(?:<[^;]*?>)?[({]|\([\w\s:*]+\))?\s*(\w+)(?:\.(?:data|get)|->|\})"
)


class Local(NamedTuple):
    """The declaration of a local variable."""

    name: str
    at: int
    type: str
    initialiser: str


def has_pinned_memory(source: CppSource) -> bool:
    code = source.code
    words = ("inned", "pin_memory", "ocked", "locHost", "HostAlloc", "HostMalloc", "HostRegister")
    return any(word in code for word in words)


def local_named(source: CppSource, function: Function, name: str, before: int) -> Local | None:
    declaration = re.compile(rf"(?<=[\w>*&])(?:\s+|(?<=[*&])){re.escape(name)}\s*([=({{;][^;]*)")
    for found in reversed(list(declaration.finditer(source.code, function.body, before))):
        declared = source.statement_before(found.start())
        if re.match(r"\s*(?!else\b|return\b)[\w:]", declared) and "=" not in declared:
            return Local(name, found.start(), declared, found[1])
    return None


def owner_of(source: CppSource, function: Function, buffer: str, before: int) -> Local | None:
    """Find the local variable that owns a pinned buffer, and frees it at the end of its block."""
    local = local_named(source, function, re.split(r"\.|->", buffer)[0], before)
    if (
        local
        and (pointee := _POINTER_INTO.match(local.initialiser))
        and re.search(r"\*|auto|span", local.type)
    ):
        local = local_named(source, function, pointee[1], local.at)
    if not local or _NOT_AN_OWNER.search(local.type):
        return None
    is_owner = _names_pinned(source, local.type) or re.search("FreeHost|HostFree", local.type)
    is_made = re.search("auto|Tensor|vector", local.type) and _MAKES_OWNER.search(local.initialiser)
    options = re.findall(r"(\w+)\s*=[^;]*pinned_memory\(true", function.text)
    is_pinned = _names_pinned(source, local.initialiser, *options)
    return local if is_owner or (is_made and is_pinned) else None


def is_pinned(source: CppSource, function: Function, buffer: str, before: int) -> bool:
    name = re.split(r"\.|->", buffer)[-1]
    if _PINNED.search(name) or name in source.cached(_allocated_names):
        return True
    if local := local_named(source, function, buffer, before):
        is_pooled = re.match(r"(?i)=[^;]*(?:alloc|acquire)", local.initialiser) and _PINNED.search(
            local.initialiser
        )
        return bool(is_pooled or owner_of(source, function, buffer, before))
    return name in source.cached(_pinned_members)


def _pinned_members(source: CppSource) -> set[str]:
    members = _MEMBER.findall(source.code)
    return {name for declared, name in members if _names_pinned(source, declared)}


def _names_pinned(source: CppSource, code: str, *others: str) -> bool:
    names = source.cached(_pinned_types).union(others)
    return bool(_PINNED.search(code)) or not names.isdisjoint(re.findall(r"\w+", code))


def _allocated_names(source: CppSource) -> set[str]:
    return set(_ALLOCATED.findall(source.code))


def _pinned_types(source: CppSource) -> set[str]:
    """Name the file's types that own pinned memory, and its functions that return one."""
    types = {*_DESTRUCTOR.findall(source.code), *_DELETER.findall(source.code)}
    for using, value, aliased, typedef in _ALIAS.findall(source.code):
        meaning = value + aliased
        is_pinned = _PINNED.search(meaning) or not types.isdisjoint(re.findall(r"\w+", meaning))
        if is_pinned and not _NOT_AN_OWNER.search(meaning):
            types.add(using + typedef)
    makers = (
        function.name
        for function in source.functions
        if not types.isdisjoint(function.header.partition(f" {function.name}(")[0].split()[-1:])
    )
    return types.union(list(makers))


def is_lasting(source: CppSource, function: Function, buffer: str, before: int) -> bool:
    """Whether every call of a function sees the same buffer: a member, a global or a static."""
    name = re.split(r"\.|->", buffer)[0]
    local = local_named(source, function, name, before)
    is_parameter = re.search(rf"\b{name}\b", function.header)
    member = re.split(r"\.|->", buffer)[-1]
    if is_parameter and member != name and member in source.cached(_allocated_names):
        return True  # A field of a context that the file sets up.
    is_declared = re.search(rf"[\w>]\s*[*&]?\s+[*&]?{name}\s*[,:\[]", function.text)
    return "static" in local.type if local else not is_parameter and not is_declared
