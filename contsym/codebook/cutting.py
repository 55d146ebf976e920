"""Finding the isolated patterns of a recording."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from contsym import InputError
from contsym.codebook.patterns import Patterns
from contsym.codebook.recording import Recording
from contsym.codebook.spelling import INTERVAL_KINDS, Intervals, Spelling, Words
from contsym.codebook.times import TOLERANCE, Duration, milliseconds, positive
from contsym.toolkit import counted, require_choice, whole_number

MOST_WINDOW_VALUES = 10**8
MOST_STEPS = {Intervals: 10_000, Words: 128}


def cut_patterns(
    recording: Recording,
    *,
    kinds: str | Sequence[str] = INTERVAL_KINDS,
    silence: Duration = "20 ms",
    limit: Duration = "20 ms",
    resolution: Duration | None = None,
    window: tuple[Duration, Duration] = ("-50 ms", "20 ms"),
    fewest: int = 5,
) -> Patterns:
    """The patterns that start with a spike after at least `silence`, and the stimulus round it.

    A pattern goes on for at most two intervals, each of at most `limit`; `kinds` keeps those with
    none ("singles"), one ("doublets") or two ("pairs"). "words" are binary words that last
    `limit`. Times are rounded to `resolution`: by default a tenth of `limit`, in whole samples.
    """
    if not isinstance(recording, Recording):
        raise InputError("cut_patterns needs a recording: make one with read_recording")
    kinds = [kind.strip() for kind in kinds.split(",")] if isinstance(kinds, str) else list(kinds)
    spelling = _spelling(kinds, limit, resolution, recording.sampling)
    quiet = milliseconds(silence, "silence")
    if quiet < 0:
        raise InputError(f"silence cannot be negative: {silence!r}")
    low, high = _window_samples(window, recording)
    lags = np.arange(low, high + 1) * recording.sampling
    extent = max(lags[-1], spelling.reach) - min(lags[0], -quiet) + recording.sampling
    offsets = np.cumsum([0] + [len(s) * recording.sampling + extent for s in recording.stimuli])

    found, at_edges, nested = [], 0, 0
    for number, trial in enumerate(recording.trials):
        spikes, samples = trial.spikes, len(recording.stimuli[trial.stimulus])
        firsts = np.flatnonzero(np.diff(spikes, prepend=-np.inf) >= quiet - TOLERANCE)
        onsets = spikes[firsts]
        centres = np.floor((onsets + TOLERANCE) / recording.sampling + 0.5)
        # The silence and the end of a pattern must have been observed, like its window.
        whole = (onsets >= quiet - TOLERANCE) & (centres + low >= 0) & (centres + high < samples)
        whole &= onsets + spelling.reach < recording.duration(trial)
        at_edges += int((~whole & (onsets >= 0) & (onsets < recording.duration(trial))).sum())
        intervals = spelling.intervals(spikes, firsts)
        if isinstance(spelling, Intervals):
            whole &= np.isin(INTERVAL_KINDS, kinds)[np.isfinite(intervals).sum(axis=1)]
        lengths = np.nansum(intervals[whole], axis=1)
        nested += int((np.diff(onsets[whole]) <= lengths[:-1] + TOLERANCE).sum())
        found.append((number, trial, firsts[whole], centres[whole].astype(int), intervals[whole]))

    notes: tuple[str, ...] = ()
    if at_edges:
        notes += (f"left out {counted(at_edges, 'pattern')} at the edges of a trial",)
    if nested:
        notes += (
            f"{counted(nested, 'pattern')} began inside the one before, "
            "since the silence is no longer than the limit",
        )
    _require_usable(sum(len(firsts) for _, _, firsts, *_ in found), len(lags), recording, notes)
    pieces = [
        {
            "codes": spelling.codes(trial.spikes, firsts),
            "intervals": intervals,
            "windows": sliding_window_view(recording.stimuli[trial.stimulus], len(lags), axis=0)[
                centres + low
            ],
            "onsets": trial.spikes[firsts],
            "trials": np.full(len(firsts), number),
            "positions": trial.spikes[firsts] + offsets[trial.stimulus],
        }
        for number, trial, firsts, centres, intervals in found
        if len(firsts)
    ]
    order = np.argsort(np.concatenate([piece["positions"] for piece in pieces]), kind="stable")
    return Patterns(
        **{name: np.concatenate([p.pop(name) for p in pieces])[order] for name in list(pieces[0])},
        lags=lags,
        extent=float(extent),
        channels=recording.channels,
        kinds=tuple(kinds),
        spelling=spelling,
        silence=quiet,
        fewest=whole_number(fewest, "fewest", 10**9),
        notes=notes,
    )


def _spelling(
    kinds: list[str], limit: Duration, resolution: Duration | None, sampling: float
) -> Spelling:
    for kind in kinds or [""]:
        require_choice("each of kinds", str(kind), (*INTERVAL_KINDS, "words"))
    if "words" in kinds and len(kinds) > 1:
        raise InputError("words cannot be mixed with other kinds of pattern")
    form = Words if "words" in kinds else Intervals
    longest = positive(limit, "limit")
    if resolution is None:
        step = max(round(longest / 10 / sampling), 1) * sampling
    else:
        step = positive(resolution, "resolution")
    if not 1 - TOLERANCE <= longest / step <= MOST_STEPS[form]:
        raise InputError(
            f"the limit of {longest:g} ms must be from 1 to {MOST_STEPS[form]:,} times the "
            f"resolution of {step:g} ms"
        )
    return form(longest, step)


def _window_samples(window: tuple[Duration, Duration], recording: Recording) -> tuple[int, int]:
    if not isinstance(window, tuple | list) or len(window) != 2:
        raise InputError(f"window must be two times, such as ('-50ms', '20ms'), not {window!r}")
    first, last = (milliseconds(end, "each end of the window") for end in window)
    longest = max(map(recording.duration, recording.trials))
    if max(abs(first), abs(last), last - first) >= longest:
        raise InputError(
            f"the window from {first:g} to {last:g} ms does not fit in a trial of {longest:g} ms"
        )
    low = math.ceil((first - TOLERANCE) / recording.sampling)
    high = math.floor((last + TOLERANCE) / recording.sampling)
    if high < low:
        raise InputError(f"the window from {first:g} to {last:g} ms holds no sample")
    return low, high


def _require_usable(count: int, lags: int, recording: Recording, notes: tuple[str, ...]) -> None:
    if not count:
        raise InputError(
            "; ".join(
                (
                    f"too few patterns: none among {counted(recording.spike_count, 'spike')}",
                    *recording.notes,
                    *notes,
                    "try a shorter silence, a longer limit or other kinds",
                )
            )
        )
    if (values := count * lags * len(recording.channels)) > MOST_WINDOW_VALUES:
        raise InputError(
            f"the {count:,} windows hold {values:,} values, and the limit is "
            f"{MOST_WINDOW_VALUES:,}: shorten the window, or sample the stimulus more coarsely"
        )
