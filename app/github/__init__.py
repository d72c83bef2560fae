"""The only importer of githubkit. Everything here returns model types."""
