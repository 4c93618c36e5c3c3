"""Makes the first snapshot of a workspace."""

from culens.binary.index import Lookup
from culens.model.system import BUILD_SYSTEMS, LISTS_EVERY_FLAG, BuildSystem
from culens.queries.settings import Given, Settings
from culens.queries.snapshot import BASE, PATHS, SETTINGS, Input, Snapshot

INDEX = Input[Lookup]()
GIVEN = Input[Given]()
"""Where each setting is written. It is kept apart from their values, so that a new comment outdates no evaluation."""


def open_workspace(
    paths: tuple[str, ...],
    base: str,
    settings: Settings,
    systems: tuple[BuildSystem, ...],
    index: Lookup,
    lists_every_flag: bool = False,
) -> Snapshot:
    return Snapshot.first(
        {
            PATHS: paths,
            BASE: base,
            SETTINGS: settings,
            GIVEN: Given(),
            BUILD_SYSTEMS: systems,
            INDEX: index,
            LISTS_EVERY_FLAG: lists_every_flag,
        }
    )
