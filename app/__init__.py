"""warpwatch. Nothing in this package is offered as a Python API."""
