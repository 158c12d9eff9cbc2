"""Working on many photos at once, in flat memory."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from tqdm import tqdm

_AHEAD_PER_THREAD = 4


def in_parallel[Item, Outcome](
    work: Callable[[Item], Outcome], items: Sequence[Item], threads: int, title: str | None
) -> Iterator[Outcome]:
    """Outcomes in the items' order, with a progress bar if it has a title."""
    pending: deque[Future[Outcome]] = deque()
    bar = tqdm(desc=title, total=len(items), unit="photo", mininterval=0.5, disable=title is None)
    with ThreadPoolExecutor(threads) as pool, bar:  # decoding and inference release the interpreter's lock
        try:
            for index, item in enumerate(items, 1):
                pending.append(pool.submit(work, item))
                while pending and (len(pending) > _AHEAD_PER_THREAD * threads or index == len(items)):
                    yield pending.popleft().result()
                    bar.update()
        finally:
            pool.shutdown(cancel_futures=True)
