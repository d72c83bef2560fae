"""A local GitHub, with real git and real test runs, for the demo and the tests."""
