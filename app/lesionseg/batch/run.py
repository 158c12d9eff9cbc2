"""A folder run."""

import sys
from collections import Counter
from dataclasses import dataclass, field, replace

from tqdm import tqdm

from lesionseg.batch import format1, journal
from lesionseg.batch.gathering import gather, pieces_to_write
from lesionseg.batch.manifest import claim
from lesionseg.batch.outputs import stocked_shelf
from lesionseg.batch.photo import Outcome, Request, Update
from lesionseg.batch.plan import Job, Sources, as_recorded, in_shard, plan
from lesionseg.errors import LesionsegError
from lesionseg.runtime.parallel import in_parallel


@dataclass
class Tally:
    done: int = 0
    done_before: int = 0
    flagged: int = 0
    corrected: int = 0
    failed: int = 0
    unwritten: Counter[str] = field(default_factory=Counter)  # by format

    def count(self, outcome: Outcome) -> None:
        if outcome.state == "done":
            self.done += 1
            self.flagged += outcome.row["needs_review"]
            self.corrected += outcome.row["provenance"] == "corrected"
            self.unwritten.update(outcome.unwritten)
        elif outcome.state == "done_before":
            self.done_before += 1
        else:
            self.failed += 1
            tqdm.write(f"{outcome.file!r}: {outcome.row['error']}", sys.stderr)


def run_folder(sources: Sources, request: Request, shard: tuple[int, int], threads: int) -> Tally:
    out, tally, fresh = request.out, Tally(), set[str]()
    planned = plan(sources, out, measuring=request.model is None)
    if (request.options.at or request.options.points) and len(planned.jobs) > 1:
        raise LesionsegError("bad_parameter", "--at and --points are places in one photo. Name that photo alone.")
    with journal.folder_lock(out):
        records = journal.index(out)
        pieces = pieces_to_write(out, request.formats, records.values())
        claim(out, request.model, request.options)
        shelf = stocked_shelf(out, records)
    request = replace(request, formats=request.formats | pieces)
    jobs = [job for job in as_recorded(planned.jobs, records) if in_shard(job, *shard)]
    with journal.appending(out, shard) as lines:

        def update(job: Job) -> Outcome:
            return Update(request, job, records.get(job.file), shelf, lines).run()

        for record in format1.placed(records, planned):
            journal.append(lines, record, record.row())
        try:
            for outcome in in_parallel(update, jobs, threads, "Segmenting" if request.model else "Measuring"):
                tally.count(outcome)
                if outcome.state != "refused":
                    fresh.add(outcome.file)
        finally:
            with journal.folder_lock(out):
                gather(out, planned, fresh, pieces)
    return tally
