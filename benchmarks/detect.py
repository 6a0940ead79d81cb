"""Times offline detection: one answer, growth with the text, and a hook's cold start.

Usage: python benchmarks/detect.py      Exits with 1 if a target is missed.
"""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from detectors import DecisionDetector
from detectors.evaluate import case_files, read_cases

CASES = Path(__file__).parent.parent / "fixtures" / "decisions" / "train"
TARGET_MS = 2.0
SMALL, LARGE = 10_000, 160_000
# Linear growth keeps the cost of a character level; quadratic growth would multiply it by 16.
MOST_GROWTH = 2.5
AWKWARD_TEXTS = {
    "one sentence": "we will use Postgres rather than a queue and ",
    "one word": "a",
    "options": "A) x B) y or z, ",
    "near-secrets": "password token: sk- eyJa. ://a:",
    "near-orders": "ignore this and please record ",
    "punctuation": ", . - ( ",
    "blank space": " \n\t ",
    "Chinese": "决定使用数据库",
}
COLD_START = (
    "from detectors import DecisionDetector;"
    "DecisionDetector(offline=True).detect('Which queue?', 'NATS, because it is light.')"
)


def cpu_ms(work: Callable[..., object], *arguments: str) -> float:
    """Processor time, which other programs on the machine disturb less than the clock."""
    started = time.process_time()
    work(*arguments)
    return (time.process_time() - started) * 1000


def growth(detector: DecisionDetector, unit: str) -> tuple[float, float]:
    """Milliseconds for the small and the large text, given as both question and answer."""

    def best_of_three(size: int) -> float:
        text = (unit * (size // len(unit) + 1))[:size]
        return min(cpu_ms(detector.components, text, f"Use {text}{run}") for run in range(3))

    return best_of_three(SMALL), best_of_three(LARGE)


def process_ms(code: str) -> float:
    def run() -> float:
        started = time.perf_counter()
        subprocess.run([sys.executable, "-c", code], check=True)
        return (time.perf_counter() - started) * 1000

    return min(run() for _ in range(9))


def main() -> int:
    detector = DecisionDetector(offline=True)
    cases = [case for path in case_files([CASES]) for case in read_cases(path)]
    times = [cpu_ms(detector.detect, case.question, case.answer) for case in cases]
    mean, p99 = statistics.fmean(times), statistics.quantiles(times, n=100)[-1]
    print(f"{len(cases)} answers: mean {mean:.2f} ms, 99th percentile {p99:.2f} ms")
    missed = mean > TARGET_MS

    prose = " ".join(case.answer for case in cases)[:SMALL]
    for name, unit in {"prose": prose, **AWKWARD_TEXTS}.items():
        small, large = growth(detector, unit)
        ratio = (large / LARGE) / (small / SMALL)
        print(
            f"{name:<14}{small:7.1f} ms, 16 times the text {large:7.1f} ms: {ratio:.2f} a character"
        )
        missed |= ratio > MOST_GROWTH

    print(f"cold start: {process_ms(COLD_START) - process_ms('pass'):.0f} ms above bare Python")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
