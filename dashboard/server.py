"""Voila, set up to serve the app and nothing else."""

import asyncio
import contextlib
import gc
import hashlib
import logging
import os
import re
import shutil
import signal
import socket
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import jinja2
import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from traitlets.config import Config
from voila.app import Voila
from voila.notebook_renderer import NotebookRenderer
from voila.utils import get_page_config

from .serving import launch
from .serving.access import ClassKeys, is_loopback, own_address
from .serving.connections import BoundedServer
from .serving.hall import Hall
from .serving.handlers import (
    ERROR,
    ChannelsHandler,
    ClassPageHandler,
    LeaveHandler,
    PageHandler,
    log_failure,
)
from .serving.identity import class_identities
from .serving.join import join_routes
from .serving.kernels import Kernels
from .serving.open_files import Room
from .widgets.bridge import BOKEH_SCRIPT

TEMPLATE = Path(__file__).with_name("template")
NOTEBOOK = resources.files(f"{__package__}.notebooks") / "app.ipynb"
# The rest of Voila's routes serve files and templates, or pass on other visitors' requests.
_VOILA_ROUTES = ("/api/kernels/", "/voila/static/", "/voila/labextensions/")
# Pages work on small arrays, where extra threads only take cores from other visitors.
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")
_STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@dataclass(frozen=True)
class ServerOptions:
    """How to serve. `grace` is as for `Kernels`.

    Attributes
    ----------
    token : what every visitor must bring; if empty, only loopback names are answered
    models : a Python file that each kernel imports first
    announce : called once the server listens
    public : the address at which a proxy offers it, if one does
    classroom, keys : the folder and the tokens of a class, if there is one
    """

    listener: socket.socket
    token: str
    room: Room
    grace: float
    models: Path | None
    announce: Callable[[], None]
    public: str | None
    classroom: Path | None
    keys: ClassKeys | None

    @property
    def prefix(self) -> str:
        return urlsplit(self.public).path if self.public else "/"


class OwnKernelOnly(KernelSpecManager):
    """Offers the kernel of this interpreter, whatever kernels the user has registered."""

    def _kernel_dirs_default(self) -> list[str]:
        return []

    def get_kernel_spec(self, kernel_name: str) -> Any:
        spec = super().get_kernel_spec(kernel_name)
        spec.argv = [sys.executable, "-m", launch.__name__, "-f", "{connection_file}"]
        return spec


class Server(Voila):
    """Serves the app on a socket that is already listening."""

    def __init__(self, plan: ServerOptions) -> None:
        super().__init__(config=_configuration(plan))
        self._plan = plan
        self._hall = Hall(plan.classroom, plan.models) if plan.classroom else None
        if plan.keys and self._hall:
            self.identity_provider_class = class_identities(plan.keys, self._hall.lets_students_in)
            # The teacher's cookie then outlasts a restart.
            self.cookie_secret = hashlib.sha256(plan.keys.teacher.encode()).digest()

    def setup_template_dirs(self) -> None:
        super().setup_template_dirs()
        self.template_paths: list[str] = [str(TEMPLATE), *self.template_paths]
        self.static_paths: list[str] = [*self.static_paths, str(TEMPLATE), str(BOKEH_SCRIPT.parent)]

    def init_handlers(self) -> list[Any]:
        plan, hall = self._plan, self._hall
        # A class keeps no spare kernel, since a teacher's and a guest's have different variables.
        for_class = (False, hall.lets_students_in) if hall else ()
        self._kernels = Kernels(
            self.kernel_manager, self._render, plan.room.visitors, plan.grace, *for_class
        )
        kernels = {"kernels": self._kernels}
        routes: list[Any] = [("/", PageHandler, kernels)]
        if hall and plan.keys:
            status = f"{own_address(plan.listener)}join/status?token={plan.keys.teacher}"
            page = ("/", ClassPageHandler, kernels | {"keys": plan.keys, "status": status})
            routes = [*join_routes(hall, plan.keys), page]
        routes += [
            (r"/api/kernels/(?P<kernel_id>\w+(?:-\w+){4})/channels", ChannelsHandler),
            *(route for route in super().init_handlers() if route[0].startswith(_VOILA_ROUTES)),
            ("/voila/api/shutdown/(.*)", LeaveHandler, kernels),
        ]
        # Some proxies take their prefix off a request, and others leave it on.
        prefix = f"(?:{re.escape(plan.prefix[:-1])})?" if plan.public else ""
        return [(prefix + path, *rest) for path, *rest in routes]

    def listen(self) -> None:
        # IPython keeps its profile here, and so neither reads nor writes the user's own.
        os.environ["IPYTHONDIR"] = self.connection_dir
        try:
            asyncio.run(self._run())
        finally:
            shutil.rmtree(self.connection_dir, ignore_errors=True)

    async def _run(self) -> None:
        stopping, loop = asyncio.Event(), asyncio.get_running_loop()
        for number in _STOP_SIGNALS:
            if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, lambda *_: loop.call_soon_threadsafe(stopping.set))
        http = BoundedServer(self.app, self._plan.room.connections)
        async with self._hall.open() if self._hall else contextlib.nullcontext():
            accepting = asyncio.create_task(http.accept_from(self._plan.listener))
            self._kernels.open()
            try:
                self._plan.announce()
                await stopping.wait()
            finally:
                accepting.cancel()
                await self._kernels.close()
        await http.close_all_connections()

    async def _render(self, kernel_id: str) -> str:
        configuration = self.voila_configuration
        renderer = NotebookRenderer(
            voila_configuration=configuration,
            traitlet_config=self.config,
            notebook_path=NOTEBOOK.name,
            template_paths=self.template_paths,
            config_manager=self.config_manager,
            contents_manager=self.contents_manager,
            base_url=self.base_url,
            kernel_spec_manager=self.kernel_spec_manager,
            page_config=get_page_config(self.base_url, self.app.settings, self.log, configuration),
        )
        await renderer.initialize()
        if self._plan.models:
            code = (
                f"from {__package__}.serving.own_models import load_models\n"
                f"added = load_models({str(self._plan.models)!r})"
            )
            renderer.notebook.cells.insert(0, nbformat.v4.new_code_cell(code))
        kernel = self.kernel_manager.get_kernel(kernel_id)
        return await renderer.generate_content_str(kernel_id, kernel)


def _configuration(plan: ServerOptions) -> Config:
    settings: dict[str, Any] = {
        "Voila": {
            "notebook_path": str(NOTEBOOK),
            "config_file_paths": [],
            "log_level": "ERROR",
            "token": plan.token,
            "base_url": plan.prefix,
            "server_url": "/",
            "tornado_settings": {
                # Jupyter drops a connection at every ping unless the timeout is the longer.
                "ws_ping_interval": 15_000,
                "ws_ping_timeout": 45_000,
                # Without a token, another site's page could get in by renaming its own host.
                "allow_remote_access": bool(plan.token),
                # Scripts of 7 MB for each phone would choke a shared wireless network.
                "compress_response": not is_loopback(plan.listener.getsockname()[0]),
                "login_url": plan.prefix,
                # A proxy may put its own name for this server in the Host header.
                "allow_origin": (plan.public or "").removesuffix(plan.prefix),
                # Jupyter's own error page needs files that Voila does not serve.
                "jinja2_env": jinja2.Environment(loader=jinja2.DictLoader({"error.html": ERROR})),
                "log_function": log_failure,
            },
        },
        "VoilaConfiguration": {
            "kernel_spec_manager_class": OwnKernelOnly,
            "allow_template_override": "NO",
            "allow_theme_override": "NO",
            "extension_allowlist": [
                "anywidget",
                "@jupyter-widgets/jupyterlab-manager",
                "@voila-dashboards/widgets-manager8",
            ],
        },
        # A restarted kernel would have no app in it.
        "KernelManager": {"transport_encryption": "auto", "autorestart": False},
        # Otherwise Jupyter writes a database of notebook signatures in the user's home.
        "NotebookNotary": {"db_file": ":memory:", "secret": b"unused"},
        # The defaults drop messages during a long drag, or a large download.
        "ZMQChannelsWebsocketConnection": {"limit_rate": False},
    }
    return Config(settings)


def serve(plan: ServerOptions) -> None:
    """Run until Ctrl-C."""
    os.environ.update(dict.fromkeys(_THREAD_LIMITS, "1"))
    # Otherwise glibc keeps each thread's freed memory apart.
    os.environ.setdefault("MALLOC_ARENA_MAX", "1")
    # Its warnings are of routine things: dropped connections, and refused requests.
    logging.getLogger("tornado").setLevel(logging.ERROR)
    server = Server(plan)
    server.initialize([])
    # Searching for garbage as often as Python likes would take a fifth of the time of an answer.
    gc.freeze()
    gc.set_threshold(50_000)
    server.start()
