"""A file for each group of routes. docs/page-server.md describes them."""
