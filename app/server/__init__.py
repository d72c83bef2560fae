"""Puts the service together: settings, the web application, the worker, and Postgres."""
