"""The labelling page: its routes, and in `static/` what the browser runs."""
