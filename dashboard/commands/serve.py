"""Start the dashboard."""

import argparse
import socket

from catlib.settings import whole_number

DEFAULT_PORT = 8866


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=DEFAULT_PORT, help="0 takes any free port")
    parser.add_argument("--no-browser", action="store_true", help="print the link only")


def run(options: argparse.Namespace) -> None:
    port = whole_number("--port", options.port, 0, 65535)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise OSError(
            f"Port {port} cannot be used: {error.strerror}. Choose another with --port."
        ) from None
    listener.setblocking(False)

    from ..server import serve

    serve(listener, open_browser=not options.no_browser)
