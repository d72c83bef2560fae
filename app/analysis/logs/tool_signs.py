"""What compilers, package managers, shells and runtimes print when they fail, in order of trial."""

from app.analysis.logs.gpu_signs import GPU, GPU_CHECKS
from app.analysis.logs.patterns import Table
from app.analysis.logs.signs import Sign, Weight
from app.model.diagnosis import Fault, Kind

_PLACE = r"\S+\.\w+(?::\d+(?::\d+)?|\(\d+(?:,\d+)?\)| \(\d+,\d+\))"


def _compile(regex: str, follows: int = 0, weight: int = Weight.CERTAIN + 1) -> Sign:
    return Sign(regex, weight, Kind.COMPILE, Fault.CODE, follows=follows, cascades=True)


def _lint(regex: str, weight: int = Weight.EXCEPTION, follows: int = 0) -> Sign:
    return Sign(regex, weight, Kind.LINT, Fault.CODE, follows=follows, cascades=True)


_NOISE = tuple(
    Sign(regex, Weight.NOISE)
    for regex in (
        # Echoed commands, and source that a traceback or a compiler quotes.
        r"^(?:\++ |\$ |\[command\]|##\[(?:group|endgroup|debug|start-action|end-action)|::\w+::)",
        r"^\s*(?:raise|assert|echo|print|throw|return|except|def|with|if|self\.\w+)[ (].*[()\"':]",
        r"^\s*>? *\d+ *\||^\s*(?:at [\w$.<]+.*[:(]|File \".*\", line \d|frame #\d|#\d+ +0x)",
        r"^#\d+ \[[\w -]+(?:\d+/\d+)?\] |^Step \d+/\d+ : |^\[ *\d+(?:/\d+|%)\] [A-Z]\w+ing ",
        # Feature probes are meant to fail.
        r"conftest\.(?:c|cpp|cu)\b|configure: error: in `|CMakeTmp|TryCompile|^\s*(?:checking |-- [A-Z])",
        r"(?i)(?:fail|unable|could not|error).*(?:upload|send|emit).*(?:metric|telemetry|report|stat)",
        r"(?i)no such (?:container|image|object)|\(ignored\)$|^\s*Exception ignored",
        r"Unable to register cu\w+ factory|kernel errors might be asynchronously|TORCH_USE_CUDA_DSA",
        r"^Search for `\w+' in|^[\w -]+ (?:errors|failures|timeouts)[ :]+0$|^[\w ()-]+  +0$",
        r"^\s*[~^]+$|^(?:real|user|sys)\s+\d|^(?:Wrote|Saved|Uploading|Cleaning up) |^Done in \d",
        r"^(?:During handling of the above|The above exception was|Traceback \(most recent)",
    )
)

_ENDINGS = (
    Sign(
        r"runner has received a shutdown signal|lost communication with the server"
        r"|Exited with status -1 \(agent lost\)|Job failed \(system failure\)",
        Weight.FINAL + 10,
        Kind.RUNNER_LOST,
        next_step="Rerun it. If runners keep dying here, the job may be using up their memory.",
        ambiguous=True,
        generic=True,
        always=True,
    ),
    Sign(
        r"has exceeded the maximum execution time|^The action .*has timed out|Too long with no output"
        r"|No output has been received in|job exceeded the maximum time limit|Build timed out"
        r"|Job failed: execution took longer|Cancelling nested steps due to timeout"
        r"|CANCELLED AT .* DUE TO TIME LIMIT",
        Weight.FINAL,
        Kind.TIMEOUT,
        generic=True,
        always=True,
    ),
    Sign(
        r"^\+{3,} Timeout \+{3,}|^Timeout \(\d+:\d\d:\d\d\)!|^panic: test timed out after"
        r"|^timeout: sending signal|Timeout of \d+ms hit",
        Weight.FATAL,
        Kind.TIMEOUT,
        generic=True,
    ),
    Sign(r"\btook >\s?\d+ ?[hms]|Failed: Timeout [>(]", Weight.CERTAIN, Kind.TIMEOUT, generic=True),
    Sign(r"(?:exit code|exit status|exited with):? 124\b", Weight.BUG, Kind.TIMEOUT, generic=True),
)

CANCELLED = Sign(
    r"^The operation was canceled\.$",
    Weight.FINAL - 10,
    Kind.TIMEOUT,
    next_step="GitHub ends a job with these words when it reaches its time limit or is cancelled.",
    generic=True,
    always=True,
)

_DISK_FULL = Sign(
    r"(?i)no space left on device|disk quota exceeded|not enough space on the disk",
    Weight.CERTAIN + 1,
    Kind.SETUP,
    Fault.MACHINE,
    "Rerun on another runner, and free disk space on this one.",
)

_HOST_MEMORY = Sign(
    r"Out of memory: Kill|oom[-_]kill|OOMKilled|Killed signal terminated program|^\s*Killed$"
    r"|\d+ Killed\b|signal: killed|exitcode: -9\b|[Ss]ignal:? (?:9 )?\(?SIGKILL|^\s*MemoryError"
    r"|std::bad_alloc|[Cc]an(?:no|')t allocate memory|heap out of memory|lang\.OutOfMemoryError"
    r"|virtual memory exhausted",
    Weight.BUG,
    Kind.OUT_OF_MEMORY,
    next_step="The host probably ran out of memory. Rerun it, or run fewer processes at once.",
    ambiguous=True,
    generic=True,
)

_SANITIZERS = (
    Sign(
        r"ERROR: LeakSanitizer|bytes in [\d,]+ blocks are definitely lost",
        Weight.FATAL,
        Kind.LEAK,
        Fault.CODE,
        follows=1,
        always=True,
    ),
    Sign(
        r"(?:ERROR|WARNING): \w+Sanitizer: |^WARNING: DATA RACE|==\d+== Invalid (?:read|write|free)",
        Weight.FATAL,
        Kind.CRASH,
        Fault.CODE,
        follows=2,
        always=True,
        cascades=True,
    ),
    Sign(rf"{_PLACE}: runtime error: ", Weight.BUG, Kind.CRASH, Fault.CODE, always=True),
)

RUSTC = _compile(r"^\s*error\[E\d+\]: ", follows=1)

_BUILDS = (
    _lint(r"^\s*\S+\.pyi?:\d+(?::\d+)?(?::| -) error: ", Weight.SERIOUS),
    _compile(rf"{_PLACE} ?[:-] ?(?:fatal |catastrophic |Fatal )?[Ee]rror:?(?: \[[\w-]+\])?$", 2),
    _compile(rf"{_PLACE} ?[:-] ?(?:fatal |catastrophic )?error(?: [A-Z#]+[\d-]+D?)?: "),
    RUSTC,
    _compile(r"^\s*(?:ptxas|nvlink|nvcc|fatbinary)\b.*(?:error|fatal) *: "),
    _compile(
        r"undefined reference to |multiple definition of |error LNK\d+|error: undefined symbol"
    ),
    _compile(r"^Undefined symbols for architecture", follows=2),
    _compile(r"\bld(?:\.\w+)?: (?:error: |cannot find |library not found)", weight=Weight.BUG),
    _compile(r"\.(?:java|scala|kt):\[\d+,\d+\] |^e: \S+\.kts?\b|❌ +\S+:\d+:\d+: "),
    _compile(r"^\s*\S+\.go:\d+:\d+: |^ERROR in \S|Unable to compile", 1, Weight.EXCEPTION),
    _compile(r"^\s*CMake Error\b", follows=4, weight=Weight.SERIOUS),
    _compile(
        r"configure: error: |meson\.build:\d+:\d+: ERROR|^! \w+.*(?:Error|\.$)", 0, Weight.BUG
    ),
    _compile(r"\*\*\* No rule to make target|^ninja: error: ", weight=Weight.BUG),
    _lint(r"^\s*\S+:\d+:(?:\d+:)? \[?[A-Z]{1,4}\d{3,4}\b|^\S+:\s?\d+(?::\d+)?:? MD\d{3}"),
    _lint(r"^[A-Z]{1,4}\d{3,4} (?:\[\*\] )?[A-Z`]|\^-*\^? SC\d{4}", follows=1),
    _lint(r"^\s+\d+:\d+\s+(?:error|✖|×)\s|^\S+:\d+:\d+: [CEFW]: |^ERROR: \S+\.tsx?[:\[]\d+"),
    _lint(
        r"(?i)^would reformat:? |^Diff in \S+|Imports are incorrectly sorted|should be clang-format"
    ),
    _lint(r"(?i)format(?:ting)? (?:violations|issues)|code style issues", Weight.NAMED, follows=2),
    _lint(r"\.{5,}Failed$", Weight.ERROR, follows=4),
    Sign(
        r"(?i)required test coverage of .* not reached|coverage (?:failure|threshold).*(?:less|not met)",
        Weight.SERIOUS,
        fault=Fault.CODE,
        always=True,
    ),
)

ASSERTION = Sign(
    r"^\s*(?:[\w.]+\.)?(?:Assertion\w*Error|ComparisonFailure)\b|^\s*assert |^\s*Failed: |"
    rf"^\s*(?:{_PLACE}|unknown file): (?:Failure|FAILED:)$|Assertion .* failed|Check failed: "
    r"|^\s*assertion .*failed|^\s*Error: expect\(",
    Weight.BUG,
    Kind.TEST,
    Fault.CODE,
    follows=4,
)
_BUGS = Sign(
    r"^\s*(?:Syntax|Indentation|Name|UnboundLocal|Attribute|Key|Index|Type|Reference|Recursion"
    r"|ZeroDivision|NotImplemented)Error(?::|$)",
    Weight.BUG,
    fault=Fault.CODE,
)

NETWORK = Sign(
    r"(?i)could ?n[o']t resolve (?:host|proxy)|temporary failure (?:in name resolution|resolving)"
    r"|dns error|EAI_AGAIN|TLS handshake timeout|network is unreachable|toomanyrequests"
    r"|\b429\W+(?:client error\W+)?too many requests|RPC failed; |CondaHTTPError: HTTP (?:000|5)"
    r"|\b50[234]\W+(?:server error\W+)?(?:bad gateway|service (?:temporarily )?unavail|gateway time)"
    r"|returned error: (?:429|5\d\d)|curl: \((?:6|18|28|35|56)\)|Hash Sum mismatch"
    r"|(?:HTTPSConnectionPool|download|fetch|unable to access|(?:get|head) \W?https://)"
    r".*(?:timed out|i/o timeout|connection reset)"
    r"|(?:ECONNRESET|ETIMEDOUT).*https://|https://.*(?:ECONNRESET|ETIMEDOUT)|^code E(?:CONNRESET|TIMED)"
    r"|(?:couldn't|could not|failed to|unable to) connect to \W?(?:https://|[\w.-]+\.(?:com|org|io))",
    Weight.NAMED + 2,
    Kind.SETUP,
    Fault.MACHINE,
    "A download failed. Rerun the job.",
)

_SETUP = (
    Sign(
        r"Could not get lock /var|Cannot connect to the Docker daemon",
        Weight.NAMED,
        Kind.SETUP,
        Fault.MACHINE,
        "Rerun on another runner.",
    ),
    Sign(
        r"Could not find a version that satisfies|ERROR: Cannot install |requires a different Python"
        r"|Unable to locate package|has no installation candidate|nothing provides |No matching version"
        r"|manifest (?:for \S+ not found|unknown)|pull access denied|Could not resolve dependencies"
        r"|^E: Failed to fetch|Could not find gem|failed to select a version",
        Weight.EXCEPTION,
        Kind.SETUP,
        cascades=True,
    ),
    Sign(
        r"^\s*(?:PackagesNotFoundError|ResolvePackageNotFound|\w*UnsatisfiableError)"
        r"|have unmet dependencies|No solution found when resolving|unable to resolve dependency tree"
        r"|could not find compatible versions",
        Weight.EXCEPTION,
        Kind.SETUP,
        follows=3,
    ),
    Sign(r"^CONFLICT \(", Weight.BUG, fault=Fault.CODE, cascades=True),
)

_WRAPPERS = tuple(
    Sign(regex, Weight.WRAPPER, generic=True)
    for regex in (
        r"(?i)(?:exit(?:ed)?|completed|failed|finished|returned|terminated)(?: with)?(?: an?)?"
        r"(?: non-?zero| error)?(?: exit| return)?(?: (?:code|status|value))?[:=]? ?\(?-?\d+[.)\s]*$",
        r"CalledProcessError|ChildFailedError|Process(?:Exited|Raised)Exception|KeyboardInterrupt",
        r"(?i)non-zero (?:exit|code)|exit code:? \d|exited with|exitcode|did not (?:run|complete) succ",
        r"(?i)(?:see|check) .*(?:above|for (?:more )?details)|(?:exited|died|terminated) unexpectedly"
        r"|\b(?:process|worker|server|engine)\b.* (?:died|is dead|not alive|failed to start)"
        r"|Connection (?:closed|reset) by (?:remote )?peer",
        r"^\s*g?make(?:\[\d+\])?: |^\s*ninja: build stopped|^\s*FAILED: |recipe for target|collect2",
        r"(?i)failed (?:building|to build) (?:installable )?wheel|^\s*Failed to build \S+$"
        r"|subprocess.exited|originates from a subprocess|Error compiling objects"
        r"|could not build wheels|metadata-generation-failed|linker command failed",
        r"(?i)^\W*(?:error: )?(?:the )?(?:build|tests?|compilation|command|job|checks?|script|run)"
        r" (?:has )?(?:fail(?:ed|ures?)|terminated)\W*(?:in \d.*|\(?\d.*)?$|\) Compilation failed"
        r"|^\W*(?:FAIL|FAILED|FAILURE|ERROR)\W*$|^FAIL\s|Build failed with an exception| \d+/\d+ failed!$",
        r"error: (?:[Cc]ould not compile|aborting due to|test failed, to rerun)|Errors while running CTest"
        r"|Configuring incomplete|Build did NOT complete|failed: \(Exit \d|^Finished: FAILURE"
        r"|\d+ errors? (?:generated|detected in the compilation)",
        r"ELIFECYCLE|^(?:errno|code|path|Failed at the|This is probably not|A complete log) "
        r"|^\S+@\S+ [\w:-]+: `|-debug(?:-\d)?\.log$|^info Visit |^Lifecycle script|^command (?:sh|fai)",
        r"^The command \"|^Your build has been stopped|^Done\. Your build|contact your self hosted"
        r"|^-> \[Help|^\[Help \d\]|^To see the full stack|^Re-run Maven|^For more information about"
        r"|^> Run with |^> Get more help|^\* Try:|^Total time: |There are test fail",
        r"\b\d+ (?:failed|failures?|failing|errors?|problems?)\b.*\b\d+ (?:passed|skipped|warnings?|total)"
        r"|^\s*Tests run: \d|^FAILED \(|^test result: |\d+% tests passed|^=+ .* in [\d.]+s.*=$",
    )
)

# Counts the findings above it, which are then the cause even if they are only called warnings.
TALLY = Sign(
    r"(?i)\b(?:found|detected) [1-9]\d* (?:\w+ )?(?:error|failure|violation|problem|issue|offense)s?\b[^:]*$"
    r"|\b[1-9]\d* (?:\w+ )?(?:error|failure|violation|problem|issue|offense)s? (?:found|detected|\(\d)"
    r"|^\W*(?:\w+\W+)?(?:[1-9]\d*|one or more) (?:test|file|check|error)s? .*(?:fail|occurred|unable)",
    Weight.WRAPPER,
    generic=True,
)

_CRASHES = (
    Sign(r"panicked at .*did not execute successfully", Weight.WRAPPER, generic=True),
    Sign(
        r"^Fatal Python error: (?:Segm|Float)", Weight.FATAL, Kind.CRASH, Fault.CODE, generic=True
    ),
    Sign(
        r"Segmentation fault|SIGSEGV|SIGFPE|Floating point exception|fatal exception: access violation"
        r"|double free or corruption|free\(\): invalid|stack smashing detected",
        Weight.EXCEPTION,
        Kind.CRASH,
        Fault.CODE,
        generic=True,
    ),
    Sign(
        r"SIGBUS|SIGILL|Bus error|Illegal instruction", Weight.EXCEPTION, Kind.CRASH, generic=True
    ),
    Sign(
        r"SIGABRT|\bAborted\b|Abort trap|^Fatal Python error|worker '?gw\d+'? crashed|node down: ",
        Weight.COMPLAINT + 4,
        Kind.CRASH,
        generic=True,
    ),
    Sign(r"^\s*terminate called |^libc\+\+abi.*terminating", Weight.NAMED, Kind.CRASH, follows=1),
    Sign(
        r"^panic: |^fatal error: |' (?:\(\d+\) )?panicked at ",
        Weight.BUG,
        Kind.CRASH,
        Fault.CODE,
        follows=1,
    ),
    Sign(
        r"(?:exit code|exit status|exited with):? 137\b",
        Weight.COMPLAINT + 4,
        Kind.OUT_OF_MEMORY,
        next_step="Exit code 137 is SIGKILL, which usually comes from the host's OOM killer.",
        ambiguous=True,
        generic=True,
    ),
    Sign(
        r"(?:exit code|exit status|exited with):? 13[2469]\b", Weight.HINT, Kind.CRASH, generic=True
    ),
)

EXCEPTION = Sign(
    r"^\s*(?:Caused by: |Exception in thread \".*\" |Uncaught |PHP Fatal error: +)?"
    r"(?:(?:[\w$]+(?:\.|::|\\))*[A-Z]\w*(?:Error|Exception)|Exception|(?:[a-z_]\w*\.)+[A-Z]\w+)"
    r"(?: \[\w+\])?: |^\s*[\w.]*[a-z](?:Error|Exception):?$|\.rb:\d+:in .*\(\S+Error\)$|^\*\* \([\w.]+\) ",
    Weight.EXCEPTION,
)

_GENERAL = (
    # Green jobs fail to upload too, so this counts only if nothing else went wrong.
    Sign(
        r"(?i)^(?:failed|unable) to (?:upload|save|restore) ", Weight.LAST_WORDS - 8, generic=True
    ),
    Sign(r"^\* What went wrong:", Weight.BUG, follows=4),
    Sign(r"^Failed to execute goal |^\s*(?:PHP )?(?:Parse|Fatal) error: ", Weight.NAMED),
    Sign(
        r"command not found|: \d+: \S+: not found$|is not recognized as ",
        Weight.ERROR + 2,
        Kind.SETUP,
    ),
    Sign(
        r"(?i)^\W*(?:[\w./ -]{1,40}[:|\]] *)?(?:error|fatal|critical)(?: ?\[[\w-]+\]| [A-Z]*\d+)?[:!\]]|^\s*Error \(\w+\)"
        r"|^\s*(?-i:error|ERROR|FATAL|E:) +\S|Error response from daemon|(?-i:[a-z](?:Error|Exception): )",
        Weight.ERROR,
        follows=2,
    ),
    Sign(
        r"^diff (?:--git|-\w+) ", Weight.ERROR, Kind.LINT, Fault.CODE, generic=True, cascades=True
    ),
    Sign(
        r"(?i)(?:^|: )(?:no such file or directory|permission denied|unbound variable)",
        Weight.ERROR - 4,
    ),
    Sign(rf"^\s*{_PLACE}:? +(?:warning|note)\b", Weight.HINT, cascades=True),
    Sign(rf"^\s*{_PLACE}:? +\w", Weight.COMPLAINT - 2, cascades=True),
    Sign(
        r"^\s*(?:✖|✗|✘|×|❌|⨯|🚨|not ok )|\b(?:FAIL|FAILED|FAILURE|REGRESSION|MISMATCH)\b"
        r"|^\W*(?:\d+[.)] )?(?:Failures?|Failed|Found errors?)\b|\b(?:30[1278]|40[0-4]|410)\W+https?://|\sERROR$",
        Weight.COMPLAINT + 4,
        follows=2,
        cascades=True,
    ),
    Sign(
        r"(?i)(?:^|\s)(?:failed|failure|exceeded|errors?|fatal|cannot|can't|could ?n[o']t|unable to|not found|invalid"
        r"|denied|timed out|undefined|unexpected|missing|mismatch|does ?n[o']t (?:exist|match)"
        r"|not (?:allowed|permitted|accessible|supported)|violations?|refus(?:ed|ing))(?:[\s:!,]|\.?$)",
        Weight.HINT,
        follows=2,
        cascades=True,
    ),
)

SIGNS = Table(
    (
        *_NOISE,
        *_ENDINGS,
        CANCELLED,
        _DISK_FULL,
        *_SANITIZERS,
        *_BUILDS,
        *GPU_CHECKS,
        ASSERTION,
        _BUGS,
        *GPU,
        _HOST_MEMORY,
        NETWORK,
        *_SETUP,
        *_CRASHES,
        TALLY,
        *_WRAPPERS,
        EXCEPTION,
        *_GENERAL,
    )
)
