"""Makes GitHub match the verdict."""
