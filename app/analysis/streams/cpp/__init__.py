"""Reads CUDA, HIP and C++ into the facts that the rules ask about."""
