"""Finding the pictures among other files, and opening each as an upright square in colour."""

import contextlib
import io
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePath

import numpy as np
from PIL import ExifTags, Image, ImageOps

from ..errors import ReadError, some
from ..sources import natural_key

MOST_PICTURES = 20_000
MOST_PIXELS = 80_000_000
#: Pictures are scaled to fit a square of this many pixels a side.
SIDE = 224
_ENDINGS = "jpg jpeg jfif png heic heif avif webp gif bmp tif tiff"
SUFFIXES = tuple(f".{each}" for each in _ENDINGS.split())
#: Pillow would also hand a PostScript file with a picture's name to another program.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "HEIF")


def is_hidden(name: str) -> bool:
    """Whether it is, or lies in, one of the companions that systems leave beside real files."""
    return any(part.startswith((".", "__MACOSX", "@eaDir")) for part in PurePath(name).parts)


def is_picture(name: str) -> bool:
    return PurePath(name).suffix.lower() in SUFFIXES and not is_hidden(name)


def files_under(folder: Path) -> Iterator[str]:
    """Each file's path from the folder. Links to other folders are followed, but not in circles."""

    def refuse(error: OSError) -> None:
        raise error

    for root, inner, names in os.walk(folder, onerror=refuse, followlinks=True):
        here = Path(root)
        above = {each.resolve() for each in (here, *here.parents)}
        inner[:] = [n for n in inner if not is_hidden(n) and (here / n).resolve() not in above]
        yield from ((here / name).relative_to(folder).as_posix() for name in names)


def sift(names: Sequence[str], most: int, held: int = 0) -> tuple[list[str], list[str]]:
    """The pictures' names in natural order, and a note that names any other files."""
    pictures = sorted(filter(is_picture, sorted(names)), key=natural_key)
    if not pictures:
        raise ReadError(f"Found no pictures. Their names must end in one of: {_ENDINGS}.")
    if (count := held + len(pictures)) > most:
        raise ReadError(f"That makes {count:,} pictures, and the limit is {most:,}.")
    strays = sorted(name for name in names if not (is_picture(name) or is_hidden(name)))
    return pictures, [f"Skipped what is not a picture: {some(strays, 20)}."] if strays else []


@contextlib.contextmanager
def opened(name: str, source: Path | bytes) -> Iterator[Image.Image]:
    """A picture of which only the header has been read. Any fault in the block names it."""
    with contextlib.suppress(ImportError):  # The rocks are shown without the extra, too.
        from pillow_heif import register_heif_opener

        register_heif_opener()
    try:
        stream = io.BytesIO(source) if isinstance(source, bytes) else source
        with Image.open(stream, formats=_FORMATS) as image:
            if image.width * image.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except Image.DecompressionBombError:
        raise ReadError(f"{name!r} is over the limit of {MOST_PIXELS:,} pixels.") from None
    except (FileNotFoundError, PermissionError) as error:
        raise ReadError(f"{name!r} cannot be opened: {error.strerror}.") from error
    except Exception as error:  # Each decoder has errors of its own.
        raise ReadError(f"{name!r} is damaged, or is not a picture.") from error


def check(paths: Mapping[str, Path]) -> None:
    """Name all the pictures whose headers are at fault, before any work is spent on the others."""
    faults = []
    for name, path in paths.items():
        try:
            with opened(name, path):
                pass
        except ReadError as error:
            faults.append(error.cause)
    if faults:
        raise ReadError(in_brief(faults, 20))


def in_brief(faults: Sequence[str], most: int) -> str:
    more = [f"{len(faults) - most:,} more cannot be read."] if len(faults) > most else []
    return " ".join([*faults[:most], *more])


def square(name: str, source: Path | bytes) -> Image.Image:
    """The whole picture, upright, on a white square. A crop could cut off what sets it apart."""
    with opened(name, source) as image:
        # A JPEG can be decoded at an eighth of its size, for a fraction of the work.
        image.draft(None, (SIDE, SIDE))
        image.load()
        turn = image.getexif().get(ExifTags.Base.Orientation, 1)
        if image.mode.startswith(("I", "F")):  # Converting these would clip them at 255.
            levels = np.nan_to_num(np.asarray(image, np.float32))
            white = 65535 if image.mode.startswith("I;16") else levels.max() or 1
            image = Image.fromarray((levels * (255 / white)).clip(0, 255).round().astype(np.uint8))
        size = [max(round(side * SIDE / max(image.size)), 1) for side in image.size]
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
        image = image.resize(size).convert("RGBA")
    # Turning writes the other tags again, which fails on some cameras' malformed ones.
    image.info.clear()
    image.getexif()[ExifTags.Base.Orientation] = turn
    image, backdrop = ImageOps.exif_transpose(image), Image.new("RGB", (SIDE, SIDE), "white")
    backdrop.paste(image, [(SIDE - side) // 2 for side in image.size], image)
    return backdrop
