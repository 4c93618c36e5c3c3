"""Where culens looked, for the messages that say it found nothing."""

from culens.discovery.layout import layout
from culens.queries.snapshot import Snapshot


def looked_in(snapshot: Snapshot) -> str:
    return ", ".join(dict.fromkeys((*snapshot.paths, *layout(snapshot).product_folders, *snapshot.settings.binaries)))
