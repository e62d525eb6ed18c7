"""Voila, set up to serve the app."""

import os
import socket
import webbrowser
from importlib import resources
from pathlib import Path
from typing import Any

import tornado.httpserver
import tornado.ioloop
from jupyter_client.kernelspec import KernelSpecManager
from traitlets.config import Config
from voila.app import Voila

from .widgets.bridge import BOKEH_SCRIPT
from .widgets.upload import MAX_UPLOAD_BYTES

TEMPLATE = Path(__file__).with_name("template")
NOTEBOOK = resources.files(f"{__package__}.notebooks") / "app.ipynb"
# Pages work on small arrays, where extra threads only take cores from other visitors.
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


class OwnKernelOnly(KernelSpecManager):
    """Offers the kernel of this interpreter, whatever kernels the user has registered."""

    def _kernel_dirs_default(self) -> list[str]:
        return []


class Server(Voila):
    """Serves the app on a socket that is already listening."""

    def __init__(self, listener: socket.socket, open_browser: bool) -> None:
        super().__init__(config=_configuration())
        self._listener = listener
        self.ip, self.port = listener.getsockname()[:2]
        self.open_browser = open_browser

    def setup_template_dirs(self) -> None:
        super().setup_template_dirs()
        self.template_paths: list[str] = [str(TEMPLATE), *self.template_paths]
        self.static_paths: list[str] = [*self.static_paths, str(TEMPLATE), str(BOKEH_SCRIPT.parent)]

    def listen(self) -> None:
        tornado.httpserver.HTTPServer(self.app).add_socket(self._listener)
        print(f"catlib is running at {self.connection_url}  (Ctrl-C stops it)", flush=True)
        self.ioloop = tornado.ioloop.IOLoop.current()
        if self.open_browser:
            self.ioloop.run_in_executor(None, webbrowser.open, self.connection_url)
        try:
            self.ioloop.start()
        except KeyboardInterrupt:
            print("Stopping.")
        finally:
            self.stop()


def _configuration() -> Config:
    settings: dict[str, Any] = {
        "Voila": {
            "notebook_path": str(NOTEBOOK),
            "config_file_paths": [],
            "log_level": "ERROR",
            "tornado_settings": {
                "websocket_max_message_size": MAX_UPLOAD_BYTES + 10**6,
                "ws_ping_timeout": 30_000,
                # Another site's page must not reach this server by renaming its own host.
                "allow_remote_access": False,
            },
        },
        "VoilaConfiguration": {
            "preheat_kernel": True,
            "default_pool_size": 1,
            "kernel_spec_manager_class": OwnKernelOnly,
            "allow_template_override": "NO",
            "allow_theme_override": "NO",
            "file_allowlist": [],
            "extension_allowlist": [
                "anywidget",
                "@jupyter-widgets/jupyterlab-manager",
                "@voila-dashboards/widgets-manager8",
            ],
        },
        "KernelManager": {"transport_encryption": "auto"},
        # Otherwise Jupyter writes a database of notebook signatures in the user's home.
        "NotebookNotary": {"db_file": ":memory:", "secret": b"unused"},
        # A tab that crashes sends no request to end its kernel.
        "MappingKernelManager": {"cull_idle_timeout": 120, "cull_interval": 30},
        # The defaults drop messages during a long drag, or a large download.
        "ZMQChannelsWebsocketConnection": {"limit_rate": False},
    }
    return Config(settings)


def serve(listener: socket.socket, open_browser: bool) -> None:
    """Run until Ctrl-C."""
    for variable in _THREAD_LIMITS:
        os.environ.setdefault(variable, "1")
    server = Server(listener, open_browser)
    server.initialize([])
    server.start()
