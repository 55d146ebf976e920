"""How many classes the data support."""

import numpy as np
import pytest
from neurons import planted_patterns
from scipy.stats import norm

import contsym
from contsym import codebook as cb
from contsym.codebook.held_out import split_in_time

QUICK = {"folds": 2, "shuffles": 1}


def doublets(stimulus, is_long, repeats=1):
    """A doublet every 60 ms, with an interval of 4 or 14 ms; the window is one sample."""
    onsets = 60.0 * np.arange(1, len(is_long) + 1)
    spikes = np.concatenate([onsets, onsets + 4 + 10 * is_long])
    samples = np.pad(stimulus, (1, 2))
    recording = cb.read_recording([spikes] * repeats, samples, unit="ms", sampling="60 ms")
    return cb.cut_patterns(recording, resolution="2 ms", window=("0 ms", "0 ms"))


def test_the_information_levels_off_at_the_three_planted_classes():
    held_out = cb.held_out_information(planted_patterns(), 5, **QUICK)
    peaks = [held_out.peak(n)[0] for n in range(1, 6)]
    assert peaks == pytest.approx([0, np.log2(3) - 2 / 3, *[np.log2(3)] * 3], abs=0.05)
    assert held_out.supported == 3 and not held_out.shortfalls
    assert peaks[2] <= np.log2(3) and held_out.shuffled.max() < 0.01
    assert "the data support 3 classes" in held_out.summary()
    curves = cb.plot_held_out(held_out).axes[1].lines
    assert curves[0].get_ydata().tolist() == peaks


@pytest.mark.parametrize("model", [cb.GaussianStimulus(), cb.QuantizedStimulus(cells=6)])
def test_independent_spikes_stay_at_the_shuffled_level(model):
    study = cb.find_codebook(planted_patterns(is_coding=False), 3, model, **QUICK)
    held_out = study.held_out
    assert study.diagram.best(study.diagram.beta_max).D > 0.01
    assert held_out.information.max() < 0.005 and held_out.shuffled.max() < 0.005
    assert held_out.supported == len(study.codebook) == 1


@pytest.mark.parametrize("model", [cb.GaussianStimulus(), cb.QuantizedStimulus()])
def test_a_binary_gaussian_channel_gives_its_known_information(model):
    random = np.random.default_rng(0)
    is_long = random.integers(2, size=6000)
    patterns = doublets(2.0 * is_long - 1 + random.standard_normal(6000), is_long)
    grid = np.linspace(-9, 11, 4001)
    exact = 1 - np.trapezoid(norm.pdf(grid, 1) * np.log2(1 + np.exp(-2 * grid)), grid)
    value, error = cb.held_out_information(patterns, [2], model, **QUICK).peak(2)
    assert 0.007 < error < 0.015
    assert value == pytest.approx(exact, abs=2.5 * error)


def test_a_feature_hidden_in_white_noise_is_found():
    # The pattern tells the sign of one sample among 60, all of the same variance.
    random = np.random.default_rng(0)
    stimulus, onsets = random.standard_normal(100_200), 100 * np.arange(1, 1001)
    spikes = np.concatenate([onsets, onsets[stimulus[onsets - 7] > 0] + 4])
    recording = cb.read_recording(spikes, stimulus, unit="ms", sampling="1 ms")
    patterns = cb.cut_patterns(recording, window=("-60 ms", "-1 ms"))
    assert 0.4 < cb.held_out_information(patterns, 2, **QUICK).peak(2)[0] < 1


def test_a_drift_in_the_patterns_is_no_information():
    # The stimulus tells the pattern, which is worth only the entropy within each half.
    random = np.random.default_rng(0)
    is_long = random.random(400) < np.repeat([0.1, 0.9], 200)
    patterns = doublets(10.0 * is_long + random.standard_normal(400), is_long)
    entropy = -0.1 * np.log2(0.1) - 0.9 * np.log2(0.9)
    value, _ = cb.held_out_information(patterns, 2, **QUICK).peak(2)
    assert value == pytest.approx(entropy, abs=0.1)


def test_repeats_of_one_stimulus_do_not_leak():
    # With a cell for every few windows, a fit that had seen a repeat would know its pattern.
    random = np.random.default_rng(0)
    patterns = doublets(random.standard_normal(100), random.integers(2, size=100), repeats=8)
    model = cb.QuantizedStimulus(cells=100)
    assert cb.held_out_information(patterns, 2, model, **QUICK).supported == 1


def test_fitted_and_held_out_occurrences_share_no_sample_and_no_spike():
    random = np.random.default_rng(0)
    trains = [random.uniform(0, 5000, 500) for _ in range(3)]
    recording = cb.read_recording(trains, random.standard_normal(5000), unit="ms", sampling="1 ms")
    patterns = cb.cut_patterns(recording, silence="0", limit="20 ms", window=("-50 ms", "10 ms"))
    times_held = np.zeros(len(patterns))
    for fitted, held in split_in_time(patterns, 4):
        times_held[held] += 1
        assert abs(patterns.onsets[fitted, None] - patterns.onsets[held]).min() > 50 + 2 * 20
        assert fitted.mean() > 0.68
    assert (times_held == 1).all()


def test_the_same_input_gives_the_same_result():
    patterns = planted_patterns(events=200)
    first, second = (cb.held_out_information(patterns, 2, **QUICK) for _ in range(2))
    assert np.array_equal(first.information, second.information)
    assert np.array_equal(first.shuffled, second.shuffled)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"folds": 1}, "at least 2"),
        ({"folds": 20}, "too few patterns: 100 occurrences"),
        ({"shuffles": 0}, "shuffles must be"),
        ({"betas": [0, 1]}, "must be positive"),
        ({"classes": [2, 0]}, "number of classes"),
    ],
)
def test_bad_requests_are_named(options, cause):
    with pytest.raises(contsym.InputError, match=cause):
        cb.held_out_information(planted_patterns(events=100), **{"classes": 2} | options)
