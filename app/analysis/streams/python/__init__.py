"""Reads Python into the facts that the rules ask about."""
