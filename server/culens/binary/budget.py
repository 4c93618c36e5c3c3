"""What one file may unpack to, with all the archives inside it."""

from culens import limits
from culens.binary.model import BinaryError


class OverBudget(BinaryError):
    """It ends the reading of the whole file, not of one member."""


class Budget:
    def __init__(self, packed_size: int) -> None:
        plausible = max(limits.UNPACKED_RATIO * packed_size, limits.UNPACKED_FREE_BYTES)
        self._most_bytes = min(limits.UNPACKED_BYTES, plausible)
        self._bytes = 0
        self._members = 0

    def check_room(self, size: int) -> None:
        if self._bytes + size > self._most_bytes:
            raise OverBudget(f"it unpacks to more than {self._most_bytes:,} bytes, the limit for a file of its size")

    def spend(self, size: int) -> None:
        self.check_room(size)
        self._bytes += size

    def count_member(self) -> None:
        self._members += 1
        if self._members > limits.ARCHIVE_MEMBERS:
            raise OverBudget(f"it holds more than the limit of {limits.ARCHIVE_MEMBERS:,} files")
