"""Run a notebook in a fresh kernel."""

import os
from pathlib import Path

from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode


def execute(notebook: NotebookNode, path: Path) -> None:
    """Replace the outputs of `notebook` by running it in the folder of `path`, its file."""
    client = NotebookClient(
        notebook,
        kernel_name="python3",
        resources={"metadata": {"path": path.parent}},
        extra_arguments=["--log-level=ERROR", "--InteractiveShell.colors=nocolor"],
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
    )
    try:
        # Whether a progress bar appears depends on the machine's speed.
        client.execute(env=os.environ | {"TQDM_DISABLE": "1"})
    except CellExecutionError as error:
        raise ValueError(f"{path} does not run to the end. {error}") from None
