"""Brings facts in: webhooks, what they point to, and what they missed."""
