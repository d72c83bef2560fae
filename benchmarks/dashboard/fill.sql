-- One repository's 90 days, with 200 jobs on each of {commits} commits. Commit 0 is the newest.
-- Every fourth commit is on main, and the three before it are the pushes to a pull request.
SET synchronous_commit = off;
SELECT setseed(0);

CREATE TEMP TABLE c AS
SELECT n, n % 4 = 0 AS on_main, {commits} / 4 - n / 4 AS number,
    CASE n WHEN 0 THEN {tip} ELSE md5(n::text) || '00000000' END AS sha,
    now() - interval '2 hours' - n * interval '90 days' / {commits} AS at
FROM generate_series({commits} - 1, 0, -1) AS n;

INSERT INTO commits (repo_id, branch, sha, title, author, pushed_at, position, seen_pushed, version)
SELECT {repo}, CASE WHEN on_main THEN 'main' ELSE 'change-' || number END, sha,
    'Change number ' || number, 'author' || number % 50, at, 0, true, ''
FROM c;

INSERT INTO pulls (repo_id, number, title, body, author, url, open, draft, merged_as, head_sha,
    head_ref, head_repo_id, base_ref, labels, created_at, updated_at, version)
SELECT {repo}, head.number, 'Change number ' || head.number, '', 'author' || head.number % 50,
    'https://github.com/pull', head.n < 2000, false, CASE WHEN head.n >= 2000 THEN merge.sha END,
    head.sha, 'change-' || head.number, {repo}, 'main', ARRAY[]::text[], head.at, head.at, ''
FROM c AS head JOIN c AS merge ON merge.n = head.n - 1 WHERE merge.on_main;

INSERT INTO heads (repo_id, number, sha, at, version)
SELECT {repo}, number, sha, at, '' FROM c WHERE NOT on_main;

INSERT INTO verdicts (repo_id, number, head_sha, light, headline, text, rulings, at)
SELECT {repo}, number, sha, 'failure', '❌ 8 new failures',
    E'###\n' || repeat(E'- [test](https://github.com/job) `RuntimeError: wrong result`\n', 80), '[]', at
FROM c WHERE NOT on_main;

INSERT INTO audit (repo_id, key, kind, number, actor, details, at)
SELECT {repo}, sha, CASE WHEN n % 40 = 0 THEN 'force_merge' ELSE 'merge' END, number, 'maintainer',
    jsonb_build_object('commit', sha, 'branch', 'main'), at
FROM c WHERE on_main;

INSERT INTO landings (repo_id, number, commit, command_id, landing, confirmed, watched, at)
SELECT {repo}, number, sha, n, jsonb_build_object('repo_id', {repo}, 'number', number, 'head', sha,
    'branch', 'main', 'command_id', n, 'actor', 'maintainer', 'at', at,
    'flag', CASE WHEN n % 40 = 0 THEN '-f' END), true, false, at
FROM c WHERE on_main;

INSERT INTO runs (id, attempt, repo_id, workflow, path, title, event, head_sha, head_branch,
    from_fork, status, conclusion, url, created_at, updated_at, version)
SELECT ({commits} - n) * 4 + w, 1, {repo}, 'workflow ' || w, '', '',
    CASE WHEN on_main THEN 'push' ELSE 'pull_request' END, sha,
    CASE WHEN on_main THEN 'main' ELSE 'change-' || number END,
    false, 'done', 'failed', 'https://github.com/run', at, at, ''
FROM c, generate_series(0, 3) AS w;

-- 40 jobs of 5 shards, on 8 pools of 40 runners. 4% fail, and one job has always failed on main.
INSERT INTO jobs (id, run_id, attempt, repo_id, head_sha, workflow, name, family, status,
    conclusion, labels, hardware, clone, runner, url, created_at, started_at, completed_at,
    failed_steps, deploys, version)
SELECT ({commits} - n)::bigint * 200 + j, ({commits} - n) * 4 + j / 50, 1, {repo}, sha,
    'workflow ' || j / 50, 'test (suite' || j / 5 || ', ' || j % 5 + 1 || '/5)',
    'test (suite' || j / 5 || ', *)', 'done',
    CASE WHEN random() < 0.04 OR (j = 0 AND on_main) THEN 'failed' ELSE 'passed' END,
    ARRAY['self-hosted', 'gpu' || j / 5 % 8], 'gpu' || j / 5 % 8, false,
    'gpu' || j / 5 % 8 || '-' || floor(random() * 40), 'https://github.com/job', at,
    at + random() * interval '20 min', at + interval '20 min' + random() * interval '1 hour',
    ARRAY[]::text[], false, ''
FROM c, LATERAL (SELECT j FROM generate_series(0, 199) AS j WHERE n >= 0 OFFSET 0) AS shards;

INSERT INTO findings (job_id, repo_id, finding, signature, machine_fault, failed_at, words)
SELECT id, repo_id, jsonb_build_object('diagnosis', jsonb_build_object(
        'headline', 'RuntimeError: wrong result in op' || op, 'line', 1, 'kind', 'test',
        'excerpt', repeat(E'    assert result == expected\n', 30), 'signature', 'op' || op,
        'fault', CASE WHEN op % 10 = 0 THEN 'machine' ELSE 'code' END,
        'tests', jsonb_build_array('tests/test_ops.py::test_' || op))),
    left(md5(op::text), 24), op % 10 = 0, completed_at,
    ARRAY['runtimeerror', 'wrong', 'result', 'in', 'op' || op, 'tests', 'test', 'ops', 'py']
FROM jobs, LATERAL (SELECT id % 4999 AS op) AS cause WHERE conclusion = 'failed';

INSERT INTO artifacts (id, repo_id, head_sha, run_id, attempt, job_id, name, size, downloaded)
SELECT id, repo_id, head_sha, run_id, 1, id, 'reports-' || id % 200, 100000, true
FROM jobs WHERE id % 5 = 0;

-- The reports of the newest commit are real, and the others are copies of them.
INSERT INTO test_reports (repo_id, source, head_sha, base_branch, job_id, family, hardware, on_gpu,
    passed, failed, skipped, flaky, timed, seconds, created_at)
SELECT repo_id, source || sha, sha, CASE WHEN on_main THEN 'main' END, NULL, family, hardware,
    on_gpu, passed, failed, skipped, flaky, timed, seconds, at
FROM test_reports, c WHERE n BETWEEN 1 AND 1200;

INSERT INTO coverage_points (repo_id, sha, totals, shards, cut_short, created_at)
SELECT {repo}, sha, jsonb_build_object('files', 3000, 'hits', 500000 - n, 'misses', 100000 + n),
    ARRAY(SELECT name FROM coverage_reports), ARRAY[]::text[], at
FROM c WHERE on_main AND n > 0;

-- A commit of each day that the runners page shows, so that the service sums those days up.
INSERT INTO unsummarised (repo_id, sha)
SELECT DISTINCT ON (at::date) {repo}, sha FROM c
WHERE at > now() - interval '15 days' AND (n = 0 OR NOT on_main) ORDER BY at::date, n;
