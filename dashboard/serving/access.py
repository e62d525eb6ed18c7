"""The address that the server listens on, and the link that lets visitors in."""

import ipaddress
import os
import secrets
import socket
from pathlib import Path

import psutil

#: The variable that tells a kernel the link to show to a class.
LINK_VARIABLE = "CATLIB_LINK"
TOKEN_FILE = "token.txt"


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "Unknown host"
        raise OSError(
            f"Port {port} on {host} cannot be used: {cause}. Choose another with --port or --host."
        ) from None
    listener.setblocking(False)
    return listener


def is_loopback(address: str) -> bool:
    return ipaddress.ip_address(address).is_loopback


def token_for(address: str, classroom: Path | None) -> str:
    """The token that visitors need, if any. A class keeps its own, so links survive a restart."""
    fresh = secrets.token_hex(10)
    if classroom is None:
        return "" if is_loopback(address) else fresh
    path = classroom / TOKEN_FILE
    path.touch(mode=0o600)
    if kept := path.read_text(encoding="utf-8").strip():
        return kept
    path.write_text(fresh, encoding="utf-8")
    return fresh


def hosts_for(address: str) -> list[str]:
    """What visitors can put in a link. For "all addresses", the busiest network comes first."""
    if not ipaddress.ip_address(address).is_unspecified:
        return [f"[{address}]" if ":" in address else address]
    received = {name: io.bytes_recv for name, io in psutil.net_io_counters(pernic=True).items()}
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    hosts = []
    for _, entries in sorted(psutil.net_if_addrs().items(), key=lambda n: -received.get(n[0], 0)):
        for entry in entries:
            if entry.family == family:
                found = ipaddress.ip_address(entry.address)
                if not (found.is_loopback or found.is_link_local):
                    hosts += hosts_for(entry.address)
    return hosts or ["localhost"]
