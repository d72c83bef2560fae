"""The part of the runner that lives inside pytest (7 or later)."""
