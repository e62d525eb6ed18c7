"""The class that this kernel serves, as a source of human data for any page.

Each call reads the database afresh, and counts only those who finished.
"""

import functools
import os
from pathlib import Path

from .database import FOLDER_VARIABLE, GUEST_VARIABLE, Database
from .records import ClassStudy, Records

SERVING = bool(os.environ.get(FOLDER_VARIABLE))
#: Whether this is the teacher's kernel. A student's sees a round only once it has been revealed.
TEACHING = SERVING and not os.environ.get(GUEST_VARIABLE)


@functools.cache
def class_database() -> Database:
    return Database(Path(os.environ[FOLDER_VARIABLE]))


def finishers() -> list[int]:
    """Who has finished. A view that watches this follows arrivals and deletions."""
    if not SERVING:
        return []
    rows = class_database().run(
        """SELECT participants.id FROM participants LEFT JOIN rounds ON round = rounds.id
        WHERE status = 'finished' AND (? OR revealed IS NOT 0)""",
        (TEACHING,),
    )
    return sorted(number for (number,) in rows)


def class_studies() -> dict[str, ClassStudy]:
    """By title, such as "Rectangles (short)". Empty without a class."""
    if not SERVING:
        return {}
    records = Records.read(class_database())
    return {study.title: study for study in (records if TEACHING else records.revealed()).studies()}
