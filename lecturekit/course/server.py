"""The Jupyter Server extension, which installing the package switches on."""

from typing import Any

from jupyter_server.serverapp import ServerApp

from .outputs import drop_widget_views

# An upload travels as one websocket message, and Tornado hangs up on any above 10 MiB.
MAX_MESSAGE_BYTES = 256 * 2**20


def _save_figures_as_pictures(model: dict[str, Any], **_: Any) -> None:
    if model.get("type") == "notebook" and model.get("content"):
        drop_widget_views(model["content"])


def _load_jupyter_server_extension(server: ServerApp) -> None:
    server.contents_manager.register_pre_save_hook(_save_figures_as_pictures)
    server.web_app.settings.setdefault("websocket_max_message_size", MAX_MESSAGE_BYTES)
