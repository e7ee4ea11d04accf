"""The `lecturekit` command, and what it adds to JupyterLab."""
