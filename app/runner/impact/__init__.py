"""Test impact analysis: the map of what each test used, and the tests that a change can affect.

A run is divided into scopes: tests, shared fixtures, and the statements of imports. The map says
which scopes ran each line and read each file. A set of scopes is an integer, with a bit for each.

Recording: `job` starts it, `..tracing` watches the tests, and `recording` writes what they used in
the format of `maps`, with what `native` finds in the build's records.

Selecting starts in `choosing`, and has three steps:

1. `changes` lists the changed files, and follows data and native code to their readers.
2. `edits` compares each module with its recorded text, down to the statement (`regions`).
3. `spread` follows each difference to the scopes that ran it. A value that is computed once, such
   as a constant or a cached result, also reaches tests that never ran its line. So the spread goes
   on through the names that hold such values, until nothing more is reached.

`subset` then applies the `choice` to a shard. Any step may raise `Unsure`, which runs every test.

The spread asks these questions, which `analyses` gathers. None of them changes anything.

    runs      Which scopes ran this line?
    readers   Which code uses this name? `imports` keeps equal names apart.
    effects   What else does this statement change on import?
    classes   Can this attribute be read without being named?
    caching   Does this function keep its result? `memos` finds where.
    callers   Does one of its callers keep it?

They read source through `sources`, which has `outline` split each module into `definitions`.
`references`, `writes` and `syntax` look into those.
"""
