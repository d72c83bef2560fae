"""Makes a database old: copies of its base commits and their jobs, on earlier days."""

import psycopg

from app.store.tables.facts import commits, jobs, runs

_EARLIER = " - copy * interval '30 minutes'"
_CHANGED = {
    **{name: f"{name} + copy * 10000000::bigint" for name in ("id", "run_id")},
    **{name: f"md5({name} || copy) || '00000000'" for name in ("sha", "head_sha")},
    **{name: name + _EARLIER for name in ("created_at", "started_at", "completed_at", "pushed_at")},
}
_ON_BASE = {
    jobs: "run_id IN (SELECT id FROM runs WHERE event = 'push')",
    runs: "event = 'push'",
    commits: "branch = 'main'",
}


def add_history(url: str, copies: int) -> None:
    with psycopg.connect(url, autocommit=True) as connection:
        for table, on_base in _ON_BASE.items():
            names = table.columns.keys()
            values = ", ".join(_CHANGED.get(name, name) for name in names)
            connection.execute(
                f"INSERT INTO {table.name} ({', '.join(names)}) SELECT {values} FROM"
                f" generate_series(1, {copies}) AS copy, {table.name} WHERE {on_base} ORDER BY copy"
            )
        connection.execute("VACUUM ANALYZE")
        connection.execute("CHECKPOINT")
