"""The pretrained network that gives a picture its features."""

import functools
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ...arrays import Array
from ..downloads import DataUnavailableError

DEFAULT = "facebook/dinov2-small"
VARIABLE = "CATLIB_NETWORK"
#: Settings and weights only: nothing that is fetched can run as code.
FILES = ("config.json", "preprocessor_config.json", "model.safetensors")
#: Larger batches are no faster on a CPU.
BATCH = 4


def require_extra() -> None:
    if not all(map(find_spec, ("torch", "transformers", "pillow_heif"))):
        raise ValueError(
            'Reading pictures needs an extra: in catlib\'s folder, run `pip install ".[pictures]"`'
            ". That rests on torch, which pip cannot install on Intel Macs or on Windows for Arm."
        )


def weights_folder(network: str | Path | None = None, download: bool = True) -> Path:
    """The folder that holds a network. huggingface.co is asked only for what is not here yet."""
    require_extra()
    network = network or os.environ.get(VARIABLE) or DEFAULT
    folder, needed = Path(network).expanduser(), ", ".join(FILES)
    if folder.is_dir() or folder.is_absolute() or isinstance(network, Path):
        if not all((folder / name).is_file() for name in FILES):
            raise ValueError(f"{folder} is not a network's folder, which holds {needed}.")
        return folder.resolve()
    import huggingface_hub as hub

    try:
        for name in FILES:
            path = hub.try_to_load_from_cache(network, name)
            if not isinstance(path, str):
                path = hub.hf_hub_download(network, name, local_files_only=not download)
    except Exception as error:  # The hub's client and its HTTP library share no base class.
        cause = f", and could not be fetched ({str(error).partition(chr(10))[0]})"
        raise DataUnavailableError(
            f"The network {network} is not on this computer{cause if download else ''}. Save "
            f"{needed} from https://huggingface.co/{network} in a folder, and set {VARIABLE} to it."
        ) from error
    return Path(path).parent


def stamp(*paths: Path) -> str:
    """Changes when any of the files does, and takes no reading of them."""
    found = [(path.resolve(), path.stat()) for path in paths]
    return repr([(str(path), at.st_size, at.st_mtime_ns, at.st_ctime_ns) for path, at in found])


def look(pictures: Sequence[Any], square: Callable[[Any], Any], folder: Path) -> Iterator[Array]:
    """The features of each picture in turn, which `square` opens."""
    with ThreadPoolExecutor(min(os.cpu_count() or 1, BATCH)) as threads:
        for at in range(0, len(pictures), BATCH):
            yield from features_of([*threads.map(square, pictures[at : at + BATCH])], folder)


def features_of(squares: Sequence[Any], folder: Path) -> Array:
    """(n, d) in single precision: the network's pooled output for each picture."""
    import torch

    prepare, model = _loaded(folder, stamp(*(folder / name for name in FILES)))
    pixels = prepare(list(squares), do_resize=False, do_center_crop=False, return_tensors="pt")
    with torch.inference_mode():
        return model(**pixels).pooler_output.flatten(1).numpy()


@functools.lru_cache(maxsize=1)
def _loaded(folder: Path, version: str) -> tuple[Any, Any]:
    import torch
    from transformers import AutoImageProcessor, AutoModel

    local = {"local_files_only": True, "trust_remote_code": False}
    try:
        prepare = AutoImageProcessor.from_pretrained(folder, backend="pil", **local)
        # Otherwise transformers would fetch compiled code to run.
        model, loading = AutoModel.from_pretrained(
            folder, use_kernels=False, dtype="float32", output_loading_info=True, **local
        )
    except Exception as error:
        raise ValueError(f"The network in {folder} cannot be loaded: {error}") from error
    # Missing weights are drawn at random, which would give other features in every run.
    if loading["missing_keys"] or model.main_input_name != "pixel_values":
        raise ValueError(f"The network in {folder} has no trained, pooled output for pictures.")
    # Most of the time goes on linear layers. On an AMD processor oneDNN runs them twice as fast.
    for layer in model.modules():
        if isinstance(layer, torch.nn.Linear) and torch.backends.mkldnn.is_available():
            layer.register_forward_pre_hook(lambda _, given: given[0].to_mkldnn())
            layer.register_forward_hook(lambda _, __, found: found.to_dense())
    return prepare, model
