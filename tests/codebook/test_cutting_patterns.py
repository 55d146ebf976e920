"""Reading recordings and cutting patterns out of them."""

from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat

from contsym import InputError
from contsym.codebook import cut_patterns, read_recording

STIMULUS = np.random.default_rng(0).standard_normal((400, 2))
# One too early for its silence; a pair with a fourth spike; a doublet; a single; one too late.
SPIKES = np.array([4.0, 50, 53, 58, 60, 100, 110, 200, 395])
CUT = {"silence": "15 ms", "limit": "10 ms", "window": ("-5 ms", "2 ms"), "fewest": 1}


def recorded(spikes=SPIKES, stimulus=STIMULUS, **options):
    return read_recording(spikes, stimulus, **{"unit": "ms", "sampling": "1 ms"} | options)


def labels(patterns):
    return [patterns.vocabulary.labels[k] for k in patterns.entries]


def test_patterns_windows_and_edges():
    patterns = cut_patterns(recorded(), **CUT)
    assert labels(patterns) == ["3+5 ms", "10 ms", "single"]
    assert patterns.onsets.tolist() == [50, 100, 200]
    assert patterns.lags.tolist() == list(range(-5, 3))
    assert np.array_equal(patterns.windows[1], STIMULUS[95:103].T)
    assert "left out 2 patterns at the edges" in patterns.summary()


@pytest.mark.parametrize(
    ("kinds", "expected"),
    [
        ("pairs", ["3+5 ms"]),
        ("singles, doublets", ["10 ms", "single"]),
        ("words", ["x..x....x.", "x.........", "x........."]),
    ],
)
def test_kinds(kinds, expected):
    assert labels(cut_patterns(recorded(), kinds=kinds, **CUT)) == expected


@pytest.mark.parametrize(
    "options",
    [
        {"spikes": SPIKES / 1e3, "unit": "s", "sampling": "1 kHz"},
        {"spikes": SPIKES * 1e3, "unit": "us", "sampling": timedelta(milliseconds=1)},
        {"spikes": SPIKES / 1e3 + 3600.7, "unit": "s", "start": "3600.7 s"},
        {"spikes": SPIKES.tolist(), "unit": "samples", "sampling": "1000Hz"},
        {"spikes": np.bincount(SPIKES.astype(int), minlength=400), "unit": "counts"},
        {"spikes": SPIKES[::-1]},
    ],
)
@pytest.mark.parametrize("kinds", ["singles,doublets,pairs", "words"])
def test_the_unit_and_order_do_not_matter(options, kinds):
    # At this resolution odd intervals fall on the edge of a bin, and 10 ms on the limit.
    cut = CUT | {"resolution": "2 ms", "kinds": kinds}
    found, expected = cut_patterns(recorded(**options), **cut), cut_patterns(recorded(), **cut)
    assert labels(found) == labels(expected)
    assert np.array_equal(found.windows, expected.windows)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.integers(0, 399), min_size=2, max_size=60), st.integers(0, 20))
def test_cutting_agrees_with_a_plain_loop(times, silence):
    times = sorted([*times, 150, 180])
    expected = []
    for k, time in enumerate(times):
        if (k == 0 or time - times[k - 1] >= silence) and max(silence, 5) <= time < 380:
            gaps = []
            for gap in np.diff(times[k : k + 3]):
                if gap > 10:
                    break
                gaps.append(str(gap))
            expected.append("+".join(gaps) + " ms" if gaps else "single")
    cut = CUT | {"silence": f"{silence} ms"}
    assert labels(cut_patterns(recorded(times), **cut)) == expected


def test_overlapping_patterns_are_named():
    patterns = cut_patterns(recorded(), **CUT | {"silence": "10 ms"})
    assert patterns.onsets.tolist() == [50, 100, 110, 200]
    assert "1 pattern began inside the one before" in patterns.summary()


def test_odd_spike_times_are_named():
    summary = recorded([50, 20, 20, 300, 900]).summary()
    assert "sorted the spike times of 1 trial" in summary
    assert "1 spike outside the stimulus" in summary
    assert "1 spike at the same time" in summary


def test_seconds_taken_for_milliseconds_are_named():
    with pytest.raises(InputError, match=r"too few patterns.*check unit"):
        cut_patterns(recorded(SPIKES / 1e3), **CUT)


def test_no_pattern_spans_two_trials():
    other = STIMULUS[::-1]
    patterns = cut_patterns(
        recorded([[100, 398], [], [1, 100, 103]], [STIMULUS, other, other]), **CUT
    )
    assert labels(patterns) == ["single", "3 ms"]
    assert patterns.trials.tolist() == [0, 2]
    assert np.array_equal(patterns.windows[1], other[95:103].T)
    assert np.diff(patterns.positions) > 400


def test_repeats_of_a_stimulus_coincide():
    for stimulus in (STIMULUS, [STIMULUS, STIMULUS.copy()]):
        patterns = cut_patterns(recorded([[100, 300], [101, 200]], stimulus), **CUT)
        assert patterns.positions.tolist() == [100, 101, 200, 300]


def test_rare_patterns_join_the_nearest():
    spikes = [50, 52, 100, 102, 150, 159, 200, 209, 250, 253, 300]
    patterns = cut_patterns(recorded(spikes), **CUT | {"fewest": 2})
    assert labels(patterns) == ["2 ms", "2 ms", "9 ms", "9 ms", "2 ms", "9 ms"]
    assert "2 occurrences of patterns seen fewer than 2 times" in patterns.summary()


def test_files(tmp_path):
    spikes, stimulus, both = (tmp_path / name for name in ("spikes.csv", "air.csv", "both.mat"))
    spikes.write_text("trial,time\n2,0.1\n1,0.2\n2,0.3\n")
    table = np.column_stack([np.arange(400) / 1e3, STIMULUS])
    np.savetxt(stimulus, table, delimiter=",", header="t,along,across", comments="")
    keys = {"spikes_key": "time", "trial_key": "trial", "stimulus_key": "along,across"}
    recording = recorded(spikes, stimulus, unit="s", **keys)
    assert [trial.spikes.tolist() for trial in recording.trials] == [[200], [100, 300]]
    assert recording.channels == ("along", "across")
    assert np.array_equal(recording.stimuli[0], STIMULUS)
    with pytest.raises(InputError, match="column 1 of the stimulus only rises"):
        recorded(SPIKES, stimulus)
    with pytest.raises(InputError, match="--trial-key"):
        recorded(spikes, STIMULUS)

    savemat(both, {"t": SPIKES, "s": STIMULUS.T})
    recording = recorded(both, both, spikes_key="t", stimulus_key="s")
    assert np.array_equal(recording.stimuli[0], STIMULUS)
    with pytest.raises(InputError, match="--spikes-key"):
        recorded(both, both)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"sampling": 2}, "sampling must be a time with its unit"),
        ({"sampling": "0 Hz"}, "sampling must be"),
        ({"unit": "minutes"}, "unit must be one of"),
        ({"unit": "s"}, "fall outside the stimulus"),
        ({"spikes": []}, "no spikes"),
        ({"spikes": [1.0, np.nan]}, "in the spikes.*NaN"),
        ({"spikes": np.arange(400) % 2}, "--unit counts"),
        ({"unit": "counts"}, "9 spike counts for 400"),
        ({"spikes": np.full(400, 0.5), "unit": "counts"}, "whole numbers"),
        ({"spikes": [SPIKES] * 3, "stimulus": [STIMULUS] * 2}, "2 stimuli for 3 spike trains"),
        ({"spikes": [SPIKES] * 2, "stimulus": [STIMULUS, STIMULUS[:, 0]]}, "number of channels"),
        ({"channels": ["one"]}, "2 names"),
    ],
)
def test_bad_recordings_are_named(options, cause):
    with pytest.raises(InputError, match=cause):
        recorded(**options)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"silence": 10}, "silence must be a time with its unit"),
        ({"silence": "-1 ms"}, "negative"),
        ({"silence": "300 ms"}, "too few patterns"),
        ({"fewest": 2}, "too few patterns"),
        ({"kinds": "triplets"}, "kinds must be one of"),
        ({"kinds": "words,pairs"}, "cannot be mixed"),
        ({"resolution": "1 s"}, "times the resolution"),
        ({"window": ("5 ms", "-5 ms")}, "holds no sample"),
        ({"window": ("-5 s", "0")}, "does not fit"),
        ({"window": "5 ms"}, "two times"),
    ],
)
def test_bad_cuts_are_named(options, cause):
    with pytest.raises(InputError, match=cause):
        cut_patterns(recorded(), **CUT | options).summary()
