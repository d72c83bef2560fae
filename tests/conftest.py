pytest_plugins = ["tests.support.inputs"]
