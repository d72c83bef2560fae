"""What the pages read, and the summaries that keep it quick."""
