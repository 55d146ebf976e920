"""Spike trains with the stimulus that evoked them, from arrays or files."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from attrs import frozen

from contsym import InputError, read_array, read_points
from contsym.codebook.times import MILLISECONDS_PER, Duration, milliseconds, sampling_interval
from contsym.toolkit import Array, counted, option, require_choice, with_notes

MOST_CHANNELS = 1000
MOST_SPIKES = 10**8
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt")


@frozen(eq=False)
class Trial:
    """Sorted spike times in ms after the first sample, and which of the stimuli was played."""

    spikes: Array
    stimulus: int


@frozen(eq=False, repr=False)
class Recording:
    """`stimuli` are samples × channels, one for each that differs; `sampling` is in ms."""

    trials: tuple[Trial, ...]
    stimuli: tuple[Array, ...]
    sampling: float
    channels: tuple[str, ...]
    notes: tuple[str, ...]

    def duration(self, trial: Trial) -> float:
        return len(self.stimuli[trial.stimulus]) * self.sampling

    @property
    def spike_count(self) -> int:
        return sum(len(trial.spikes) for trial in self.trials)

    def summary(self) -> str:
        seconds = sum(map(self.duration, self.trials)) / 1e3
        return with_notes(
            f"{counted(self.spike_count, 'spike')} in {counted(len(self.trials), 'trial')}, "
            f"{seconds:g} s in all; {counted(len(self.channels), 'stimulus channel')} "
            f"sampled every {self.sampling:g} ms",
            self.notes,
        )

    def __repr__(self) -> str:
        return f"<{self.summary()}>"


def read_recording(
    spikes: Any,
    stimulus: Any,
    *,
    unit: str,
    sampling: Duration,
    start: Duration = "0 ms",
    channels: Sequence[str] | None = None,
    spikes_key: str | None = None,
    stimulus_key: str | None = None,
    trial_key: str | None = None,
) -> Recording:
    """Spikes and a stimulus, each an array or a file, or a list of those with one for each trial.

    A single stimulus serves every trial. `unit` is that of the spike times: "s", "ms", "us",
    "samples" (counted from 0), or "counts" for the number of spikes in each sample. `sampling`
    is the time between samples, or their rate, and `start` the time of the first on the spikes'
    clock. The keys choose an array or columns of a file; `trial_key` gives each spike's trial.
    """
    step, origin = sampling_interval(sampling), milliseconds(start, "start")
    require_choice("unit", str(unit), [*MILLISECONDS_PER, "samples", "counts"])
    if origin and unit == "counts":
        raise InputError("counts are aligned with the samples already: leave start out")
    with _reading("spikes"):
        trains = [
            train
            for source in _sources(spikes)
            for train in _read_trains(source, spikes_key, trial_key, unit == "counts")
        ]
    with _reading("stimulus"):
        stimuli, played, names = _read_stimuli(_sources(stimulus), stimulus_key)
    if len(played) not in (1, len(trains)):
        raise InputError(
            f"there are {len(played)} stimuli for {counted(len(trains), 'spike train')}: "
            "give one for each trial, or one for all"
        )
    if channels is not None and (isinstance(channels, str) or len(channels) != len(names)):
        raise InputError(f"channels must list {counted(len(names), 'name')}, not {channels!r}")
    trials, unsorted = [], 0
    for train, which in zip(trains, played * (len(trains) // len(played))):
        train = _spiking_samples(train, len(stimuli[which])) if unit == "counts" else train
        times = train * MILLISECONDS_PER.get(unit, step) - origin
        unsorted += bool((np.diff(times) < 0).any())
        trials.append(Trial(np.sort(times), which))
    notes = [f"sorted the spike times of {counted(unsorted, 'trial')}"] if unsorted else []
    notes += _timing_notes(trials, [len(stimuli[t.stimulus]) * step for t in trials])
    return Recording(tuple(trials), stimuli, step, tuple(map(str, channels or names)), tuple(notes))


@contextmanager
def _reading(part: str) -> Iterator[None]:
    """The readers' errors say which part is at fault, and name its key as the user knows it."""
    try:
        yield
    except InputError as error:
        message = str(error).replace(" key=", f" {part}_key=").replace("(--key", f"(--{part}-key")
        raise InputError(f"in the {part}: {message}") from error


def _is_file(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _sources(given: Any) -> list[Any]:
    """A list of arrays or of files stands for several trials; a list of numbers for one."""
    is_several = isinstance(given, list | tuple) and any(
        _is_file(item) or hasattr(item, "__len__") for item in given[:1]
    )
    return list(given) if is_several else [given]


def _read_trains(source: Any, key: str | None, trial_key: str | None, counts: bool) -> list[Array]:
    if not _is_file(source) and hasattr(source, "__len__") and not len(source):
        return [np.empty(0)]
    values = read_array(source, key=key, row_labels=False)
    if counts and trial_key is None:
        return list(_samples_in_rows(values).T)
    if values.size != max(values.shape):
        raise InputError(
            f"the spike times must be one row or column, not {' × '.join(map(str, values.shape))}: "
            f"choose it with {option('spikes_key', '1')}, and the trial of each spike "
            f"with {option('trial_key', '2')}"
        )
    values = values.ravel()
    if trial_key is None:
        if len(values) > 2 and np.isin(values, (0, 1)).all():
            raise InputError(f"the spike times are all 0 or 1: pass {option('unit', 'counts')}")
        return [values]
    numbers = read_array(source, key=trial_key, row_labels=False)
    if numbers.shape != values.shape or (numbers != numbers.round()).any():
        raise InputError(f"{trial_key!r} must hold a whole trial number for each spike")
    order = np.argsort(numbers, kind="stable")
    return np.split(values[order], np.flatnonzero(np.diff(numbers[order])) + 1)


def _samples_in_rows(values: Array) -> Array:
    matrix = np.atleast_2d(values)
    return matrix if len(matrix) >= matrix.shape[1] else matrix.T


def _spiking_samples(counts: Array, samples: int) -> Array:
    if len(counts) != samples:
        raise InputError(f"there are {len(counts):,} spike counts for {samples:,} stimulus samples")
    if (counts < 0).any() or (counts != counts.round()).any():
        raise InputError("spike counts must be whole numbers that are not negative")
    if counts.sum() > MOST_SPIKES:
        raise InputError(f"the counts sum to more than the limit of {MOST_SPIKES:,} spikes")
    return np.repeat(np.arange(samples), counts.astype(int))


def _read_stimuli(
    sources: list[Any], key: str | None
) -> tuple[tuple[Array, ...], list[int], list[str]]:
    """The distinct stimuli, which of them each source is, and the names of the channels.

    Repeats are recognised so that no stretch of stimulus is both fitted and held out.
    """
    stimuli: list[Array] = []
    known: dict[bytes, int] = {}
    played = []
    for source in sources:
        samples, names = _read_stimulus(source, key)
        if stimuli and samples.shape[1] != stimuli[0].shape[1]:
            raise InputError("the trials' stimuli differ in their number of channels")
        digest = hashlib.sha256(np.ascontiguousarray(samples).data).digest()
        played.append(known.setdefault(digest, len(stimuli)))
        if played[-1] == len(stimuli):
            stimuli.append(samples)
    return tuple(stimuli), played, names


def _read_stimulus(source: Any, key: str | None) -> tuple[Array, list[str]]:
    if _is_file(source) and Path(source).suffix.lower() in _TEXT_SUFFIXES:
        points = read_points(source, columns=key, row_labels=False)
        samples, headings = _samples_in_rows(points.coordinates), points.coordinate_names
    else:
        samples, headings = _samples_in_rows(read_array(source, key=key, row_labels=False)), ()
    width = samples.shape[1]
    if width > MOST_CHANNELS:
        raise InputError(f"the stimulus has {width:,} channels; the limit is {MOST_CHANNELS:,}")
    if (clocks := (np.diff(samples, axis=0) > 0).all(axis=0)).any():
        others = ",".join(map(str, np.flatnonzero(~clocks) + 1)) or "2"
        raise InputError(
            f"column {clocks.argmax() + 1} of the stimulus only rises, as times do: "
            f"choose the channels with {option('stimulus_key', others)}"
        )
    if len(headings) == width and not all(map(str.isdigit, headings)):
        return samples, list(headings)
    return samples, [f"channel {k + 1}" for k in range(width)] if width > 1 else ["stimulus"]


def _timing_notes(trials: list[Trial], durations: list[float]) -> list[str]:
    """What hints at a wrong unit or clock. Most spikes outside the stimulus is an error."""
    times = np.concatenate([trial.spikes for trial in trials])
    if not len(times):
        raise InputError("the recording has no spikes")
    progress = np.concatenate([t.spikes / length for t, length in zip(trials, durations)])
    spans = (
        f"the spikes lie between {times.min():g} and {times.max():g} ms of a stimulus that lasts "
        f"{max(durations):g} ms: check unit, sampling and start"
    )
    outside = int(((progress < 0) | (progress >= 1)).sum())
    if outside > len(times) / 2:
        raise InputError(f"{outside:,} of {len(times):,} spikes fall outside the stimulus; {spans}")
    notes = [f"{counted(outside, 'spike')} outside the stimulus"] if outside else []
    if np.ptp(progress) < 0.55:
        notes.append(spans)
    if tied := sum(int((np.diff(trial.spikes) == 0).sum()) for trial in trials):
        notes.append(f"kept {counted(tied, 'spike')} at the same time as the one before")
    return notes
