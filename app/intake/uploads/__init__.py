"""Coverage and test reports that come by HTTP, from any CI."""
