"""Work on a few threads, with its outcomes in order."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Piece = TypeVar("Piece")
Done = TypeVar("Done")


def side_by_side(
    work: Callable[[Piece], Done], pieces: Iterable[Piece], threads: int
) -> Generator[Done, None, None]:
    """Yield each piece's outcome, holding few at once. Closing the generator cancels the rest."""
    pool = ThreadPoolExecutor(threads)
    ahead: deque[Future[Done]] = deque()
    try:
        for piece in pieces:
            ahead.append(pool.submit(work, piece))
            if len(ahead) > threads:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
