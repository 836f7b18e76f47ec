"""The docs' sizing formula, against the bytes that are counted and the memory that is taken."""

from benchmarks.speed.calls import teach
from benchmarks.speed.options import Options
from benchmarks.speed.servers import MB, counted, fresh_server, peak, resident
from benchmarks.speed.streams import Stream
from benchmarks.tables import figure, print_markdown

# Tasks, samples of each, features, classes
CASES = [(200, 25, 20, 2), (10, 1_000, 20, 10), (10, 1_000, 20, 0), (2, 5_000, 200, 2)]


def estimate(stream: Stream, samples_each: int) -> float:
    """The model's MB at the default settings."""
    tasks, features, outputs = stream.tasks, stream.features, max(stream.classes, 1)

    def voters(rows: int) -> float:
        return 48 * min(0.7 * rows, 1_024) * (4 * outputs + 26) + 4 * features * min(rows, 768)

    rows = min(samples_each, 5_000)
    task = 16_384 + rows * (15 * features + 50) + voters(rows) + 2_304 * (4 * outputs + 4)
    return (tasks * task + min(tasks, 24) * voters(rows) + voters(tasks * rows)) / MB


def run(options: Options) -> None:
    header = ["Tasks", "Samples each", "Features", "Classes", "Formula, MB", "Counted, MB"]
    header += ["Resident when empty, MB", "Resident, MB", "Peak, MB"]
    print_markdown(header, (_row(options, *case) for case in CASES))


def _row(options: Options, tasks: int, each: int, features: int, classes: int) -> list[str]:
    stream, each = Stream(tasks, features, classes), options.sized(each)
    with fresh_server() as server:
        empty = resident(server)
        teach(server, stream.draw(tasks * each))
        sizes = [estimate(stream, each), counted(server), empty, resident(server), peak(server)]
    return [str(tasks), f"{each:,}", str(features), str(classes or "none"), *map(figure, sizes)]
