from collections import OrderedDict
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

T = TypeVar("T")
#: The engine's threads ask for frames out of order by up to their number.
_REACH = 34


class Cursor(Generic[T]):
    """Any item of a stream that is fast to read on, and slow to begin elsewhere.

    `begin(number)` yields numbered items, from that one or an earlier one on.
    """

    def __init__(self, begin: Callable[[int], Iterator[tuple[int, T]]]) -> None:
        self._begin = begin
        self._items: Iterator[tuple[int, T]] = iter(())
        self._last: int | None = None
        self._passed: OrderedDict[int, T] = OrderedDict()

    def __getitem__(self, wanted: int) -> T:
        if wanted in self._passed:
            return self._passed.pop(wanted)
        if self._last is None or not 0 < wanted - self._last <= _REACH:
            self._items = self._begin(wanted)
        self._last = None
        for number, item in self._items:
            if number == wanted:
                self._last = number
                return item
            self._passed[number] = item
            if len(self._passed) > _REACH:
                self._passed.popitem(last=False)
            if number > wanted:
                break
        raise ValueError("the recording is damaged there")
