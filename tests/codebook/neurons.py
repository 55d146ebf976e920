"""Simulated neurons whose code is known."""

import numpy as np

from contsym import codebook

LAGS = np.arange(-30, 0)
# The intervals in ms of a fast triplet, a slow triplet and a single spike.
CODE = ((4.0, 4.0), (12.0, 10.0), ())
CUT = {"silence": "25 ms", "limit": "20 ms", "window": ("-30 ms", "-1 ms")}


def _bump(centre):
    return np.exp(-0.5 * ((LAGS - centre) / 3) ** 2)


# Classes × channels × lags.
WAVEFORMS = 2.0 * np.array(
    [[_bump(-10), 0 * LAGS], [-_bump(-20), _bump(-10)], [-_bump(-10), -_bump(-20)]]
)


def planted(seed=0, events=900, code=CODE, jitter=1.0, is_coding=True):
    """Spike times in ms and two channels of noise at 1 kHz, with a waveform before each pattern."""
    random = np.random.default_rng(seed)
    onsets = 50 + np.cumsum(random.integers(70, 110, events))
    stimulus = random.standard_normal((onsets[-1] + 100, 2))
    shown = random.integers(3, size=events)
    fired = shown if is_coding else random.integers(3, size=events)
    stimulus[onsets[:, None] + LAGS] += WAVEFORMS[shown].transpose(0, 2, 1)
    spikes = [
        onset + np.cumsum([0, *random.normal(code[k], jitter).clip(1, 19)])
        for onset, k in zip(onsets, fired)
    ]
    return np.concatenate(spikes), stimulus


def planted_patterns(*, cut=(), **options):
    recording = codebook.read_recording(*planted(**options), unit="ms", sampling="1 ms")
    return codebook.cut_patterns(recording, **CUT | dict(cut))
