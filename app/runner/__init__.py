"""Runs on the GPU host: Python 3.9, the standard library, and nothing else from `app`.

Imports are relative, because pytest loads a copy of this package under another name.
"""
