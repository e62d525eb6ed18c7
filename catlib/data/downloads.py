"""Published files, fetched on request into a cache and checked against a pinned checksum."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

HOST = "https://raw.githubusercontent.com"
TIMEOUT_SECONDS = 15


class DataUnavailableError(OSError):
    """A published file is not in the cache, and was not or could not be downloaded."""


def cache_folder() -> Path:
    """The folder named by `CATLIB_DATA`, or else the user's cache folder."""
    if folder := os.environ.get("CATLIB_DATA"):
        return Path(folder).expanduser()
    import pooch

    return pooch.os_cache("catlib")


@dataclass(frozen=True)
class PublishedFile:
    """One file at one commit of a public repository, and its name in the cache."""

    name: str
    repository: str
    commit: str
    path: str
    sha256: str

    @property
    def address(self) -> str:
        return f"{HOST}/{self.repository}/{self.commit}/{self.path}"

    def fetch(self, download: bool = True) -> Path:
        """The checked local copy. One that is already there is only read, never written."""
        local = cache_folder() / self.name
        if local.is_file() and hashlib.sha256(local.read_bytes()).hexdigest() == self.sha256:
            return local
        state = "differs from the published file" if local.exists() else "is not on this computer"
        if not download:
            raise self._unavailable(state, local)
        import pooch

        downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
        try:
            pooch.retrieve(
                self.address, self.sha256, self.name, local.parent, downloader=downloader
            )
        except ValueError as error:
            raise self._unavailable(f"{state}, and its download was damaged", local) from error
        except OSError as error:
            # Errors of the network have no number; those of the disk do.
            cause = (
                "the cache cannot be written to" if error.errno else "its address did not answer"
            )
            raise self._unavailable(f"{state}, and {cause}", local) from error
        return local

    def _unavailable(self, problem: str, local: Path) -> DataUnavailableError:
        return DataUnavailableError(
            f"{self.name} {problem}. Download {self.address} and save it as {local}, "
            "or set CATLIB_DATA to a folder that holds it under that name."
        )
