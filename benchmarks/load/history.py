"""Makes a database old: copies of what it holds, under other ids and commits, on earlier days."""

import psycopg

from app.store.tables.facts import jobs, runs

_CHANGED = {
    "id": "id + copy * 10000000::bigint",
    "run_id": "run_id + copy * 10000000::bigint",
    "head_sha": "md5(head_sha || copy) || '00000000'",
    "status": "'done'",
    "conclusion": "'passed'",
    "created_at": "created_at - copy * interval '6 hours'",
    "completed_at": "created_at - copy * interval '6 hours' + interval '20 minutes'",
}


def add_history(url: str, job_count: int) -> None:
    with psycopg.connect(url, autocommit=True) as connection:
        ((present,),) = connection.execute("SELECT count(*) FROM jobs")
        for table in (runs, jobs):
            names = table.columns.keys()
            values = ", ".join(_CHANGED.get(name, name) for name in names)
            connection.execute(
                f"INSERT INTO {table.name} ({', '.join(names)}) SELECT {values}"
                f" FROM {table.name}, generate_series(1, {round(job_count / present)}) AS copy"
            )
        connection.execute("VACUUM ANALYZE")
        connection.execute("CHECKPOINT")
