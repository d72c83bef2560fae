"""The kinds of thing that a test can depend on. A dependency is a kind and a value, as text."""

from collections.abc import Iterable

CODE = "c"  # LINE:PATH of a function that ran. Line 0 is the module itself.
LINES = "l"  # LINE,LINE,…:PATH of the lines that ran in a function, where those can be seen
SOURCE = "o"  # FIRST,LAST:PATH of source that was read, as a compiler of kernels does
COPIED = "y"  # a file in which some function's code was rebuilt, so that it may run unseen
SIGNATURE = "g"  # LINE:PATH of a function whose arguments were inspected
FILE = "f"  # a file that was read, loaded or run
FOLDER = "d"  # a folder that was listed
SCOPE = "s"  # the name of a fixture, an import or a collector
TEST_FILE = "t"  # the file that the test is in
ANY_NAME = "n"  # a file of tests that are not Python source, and may use any name in it
DOCSTRINGS = "e"  # the file that a doctest is in
WORD = "x"  # a name that is used outside the source: in a doctest's examples or a pickle
ANY = "a"  # one of the classes of file below, where the exact files cannot be seen

ANY_FILE, ANY_PYTHON, ANY_NATIVE, ANY_DATA = (
    ANY + name for name in ("file", "python", "native", "data")
)

# These are facts about the whole recording, and no test depends on them.
READER = "r"  # LINE:PATH, a NUL, and the dependency that was used below that line
BY_LIBRARY = "b"  # before that dependency, if an installed library used it for the line
WRITTEN = "w"  # a file that the tests wrote

# A scope is a stretch of a run that has dependencies: a test, or what several tests share.
# An import has one for each of its statements, named LINE:PATH. Line 0 may be any statement.
SESSION = "session"
TEST, FIXTURE, IMPORT, COLLECTOR = "test ", "fixture ", "import ", "collector "

ROOT_VARIABLE = "WARPWATCH_RECORD_ROOT"
PARENT_VARIABLE = "WARPWATCH_RECORD_PARENT"  # the file in which child processes report


def on_lines(path: str, lines: Iterable[int]) -> str:
    return f"{LINES}{','.join(map(str, sorted(set(lines))))}:{path}"
