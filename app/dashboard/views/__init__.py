"""One module for each kind of page. What a view returns is both the page and its JSON."""
