"""Ways in which a change reaches a test that never runs the changed line.

Each idiom is a module in which `<<OLD|NEW>>` is the change. Two tests call its `check`, so that
the second finds whatever the first has left behind.
"""

import re

import pytest

from tests.runner.conftest import Host
from tests.runner.test_selection import RECORD, commit, selected

pytestmark = pytest.mark.slow

IDIOMS = {
    "built_name": """
        class Limits:
            _max_rows = <<1|2>>
        def limit(limits, kind): return getattr(limits, "_max_" + kind)
        def check(): assert limit(Limits(), "rows") == 1
    """,
    "singleton": """
        class Pool:
            _only = None
            def __init__(self): self.slots = <<1|2>>
            @classmethod
            def shared(cls):
                if cls._only is None:
                    cls._only = cls()
                return cls._only
        def check(): assert Pool.shared().slots == 1
    """,
    "loaded_flag": """
        class Catalogue:
            def __init__(self): self.is_read, self.prices = False, {}
            def _read(self): self.is_read, self.prices["tea"] = True, <<1|2>>
            def price(self):
                if not self.is_read:
                    self._read()
                return self.prices["tea"]
        CATALOGUE = Catalogue()
        def check(): assert CATALOGUE.price() == 1
    """,
    "missing_key": """
        class Codes(dict):
            def __missing__(self, key):
                self[key] = code = <<1|2>>
                return code
        CODES = Codes()
        def check(): assert CODES["a"] == 1
    """,
    "default_factory": """
        import collections
        def opening(): return <<1|2>>
        BALANCES = collections.defaultdict(opening)
        def check(): assert BALANCES["a"] == 1
    """,
    "descriptor": """
        class reify:
            def __init__(self, method): self.method = method
            def __get__(self, instance, owner):
                setattr(instance, self.method.__name__, found := self.method(instance))
                return found
        class Disk:
            @reify
            def sectors(self): return <<1|2>>
        DISK = Disk()
        def check(): assert DISK.sectors == 1
    """,
    "renamed_cache": """
        from functools import lru_cache as keep
        @keep(None)
        def cores(): return <<1|2>>
        def check(): assert cores() == 1
    """,
    "class_cache": """
        class Font:
            _glyphs = {}
            def __init__(self): pass
            def glyph(self, letter):
                if letter not in self._glyphs:
                    self._glyphs[letter] = <<1|2>>
                return self._glyphs[letter]
        def check(): assert Font().glyph("a") == 1
    """,
    "closure": """
        def counted(): return <<1|2>>
        def counter():
            total = None
            def count():
                nonlocal total
                if total is None:
                    total = counted()
                return total
            return count
        count = counter()
        def check(): assert count() == 1
    """,
    "generator": """
        def tickets():
            yield <<1|0>>
            yield 2
        TICKETS = tickets()
        def check(): assert next(TICKETS)
    """,
    "popped_on_import": """
        FLAGS = {"a": 1, "b": 2}
        TAKEN = FLAGS.pop(<<"a"|"b">>)
        def taken(): return TAKEN
        def check(): assert "a" not in FLAGS
    """,
    "instance_registry": """
        class Unit:
            KNOWN = {}
            def __init__(self, symbol, factor): self.KNOWN[symbol] = factor
        METRE = Unit("m", <<1|2>>)
        def metre(): return METRE
        def check(): assert Unit.KNOWN["m"] == 1
    """,
    "keyword_argument": """
        class Node:
            def __init__(self, parent=None, label=0):
                self.labels = []
                if parent: parent.labels.append(label)
        ROOT = Node()
        LEAF = Node(parent=ROOT, label=<<1|2>>)
        def leaf(): return LEAF
        def check(): assert ROOT.labels == [1]
    """,
    "part_of_an_object": """
        import argparse
        PARSER = argparse.ArgumentParser()
        GROUP = PARSER.add_argument_group()
        GROUP.add_argument("--jobs", default=<<1|2>>)
        def check(): assert PARSER.parse_args([]).jobs == 1
    """,
    "pickle_by_name": r"""
        import pickle
        class GRID:
            cells = <<1|2>>
        def cells(): return GRID.cells
        def check(): assert pickle.loads(b"cpickle_by_name\n" + b"grid\n.".upper()).cells == 1
    """,
    "annotation": """
        import inspect
        Count = <<int|str>>
        def repeat(times: Count): pass
        def describe(function): return str(inspect.signature(function))
        def check(): assert "int" in describe(repeat)
    """,
    "former_property": """
        class Tank:
            <<@property|>>
            def litres(self): return 1
        def check(): assert Tank().litres == 1
    """,
    "read_only_property": """
        class Seal:
            <<@property|>>
            def stamp(self): return 1
        def is_writable(seal):
            try: seal.stamp = 2
            except AttributeError: return False
            return True
        def check(): assert not is_writable(Seal())
    """,
    "filled_by_a_helper": """
        PAGES = {}
        def rendered(number): return <<1|2>>
        def fetch(number): PAGES[number] = rendered(number)
        def page(number):
            if number not in PAGES:
                fetch(number)
            return PAGES[number]
        PAGES[0] = 0
        page(0)
        def check(): assert page(1) == 1
    """,
    "new_property": """
        class Lamp:
            <<|@property>>
            def lit(self): return 1
        def check(): assert callable(Lamp().lit)
    """,
    "layout_of_source": """
        import inspect
        def squared(x): return <<x ** 2|x**2>>
        def check(): assert "x ** 2" in inspect.getsource(squared)
    """,
    "default_added_to": """
        def stepped(start=<<1|2>>):
            start += 1
            return start
        def check(): assert stepped() == 2
    """,
}


def version(name, side):
    return re.sub(r"<<(.*?)\|(.*?)>>", rf"\{side}", IDIOMS[name])


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    host = Host(tmp_path_factory.mktemp("idioms"), None)
    del host.env["PYTHONPATH"]
    tests = (
        f"import {name}\ndef test_{name}_1(): {name}.check()\ndef test_{name}_2(): {name}.check()\n"
        for name in IDIOMS
    )
    modules = {f"{name}.py": version(name, 1) for name in IDIOMS}
    commit(host, {"test_idioms.py": "".join(tests), **modules})
    done = host.pytest(options=RECORD)
    assert done.returncode == 0, done.stdout
    return host


@pytest.mark.parametrize("name", IDIOMS)
def test_change_selects_both_users_of_an_idiom(recorded, name):
    recorded.write(f"{name}.py", version(name, 2))
    found = selected(recorded)
    recorded.write(f"{name}.py", version(name, 1))
    assert found == f"{name}_1 {name}_2"


@pytest.mark.parametrize("hinted", ["def pad(width: Width): pass", "def pad() -> Width: pass"])
def test_name_in_a_hint_selects_the_tests_that_read_hints(tmp_path, hinted):
    host = Host(tmp_path, None)
    tests = """
        import typing, pads
        def hints(function): return list(typing.get_type_hints(function).values())
        def test_hints(): assert hints(pads.pad) == [int]
        def test_other(): pass
    """
    commit(host, {"pads.py": f"Width = int\n{hinted}", "test_pads.py": tests})
    assert host.pytest(options=RECORD).returncode == 0
    host.write("pads.py", f"Width = str\n{hinted}")

    assert selected(host) == "hints"
