class Unusable(Exception):
    """Input that cannot be used. The message names the cause, and is shown as it is."""
