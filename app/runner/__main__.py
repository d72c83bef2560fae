"""`python3 app/runner …` is `warpwatch shard …` without an installation."""

import sys
from pathlib import Path

# Only this process sees the checkout: the tests' import path comes from the environment.
sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from app.runner.command import main

sys.exit(main())
