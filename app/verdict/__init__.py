"""Pure decisions: a snapshot goes in, a verdict comes out."""
