"""Codebooks, their matching and their pictures, on a neuron with a planted code."""

import io

import numpy as np
import pytest
from attrs import evolve
from neurons import CODE, WAVEFORMS, planted_patterns
from scipy.signal import lfilter

import contsym
from contsym import codebook as cb

GAUSSIAN = cb.GaussianStimulus(components=2)


def fitted(patterns, model=GAUSSIAN, classes=3, beta=3.0):
    diagram = contsym.trace(model.problem(patterns, classes), beta, explore="best")
    return cb.Codebook(patterns, diagram.best(beta))


@pytest.fixture(scope="module")
def book():
    return fitted(planted_patterns())


@pytest.fixture(scope="module")
def matching():
    """Three cells whose slow triplet differs, so that the boundary does."""
    codes = [(CODE[0], (first, 10.0), ()) for first in (10.0, 12.0, 14.0)]
    cells = [planted_patterns(seed=k, code=c, events=400, jitter=0.5) for k, c in enumerate(codes)]
    return cb.match_classes([fitted(cell) for cell in cells])


@pytest.mark.parametrize(
    ("model", "kinds"),
    [
        (cb.GaussianStimulus(), None),
        (cb.GaussianStimulus(components=2, axes="windows"), "words"),
        (cb.QuantizedStimulus(cells=8), None),
        (cb.QuantizedStimulus(cells=8, cost="ib"), None),
    ],
)
def test_the_planted_classes_and_waveforms_are_recovered(model, kinds):
    book = fitted(planted_patterns(cut={"kinds": kinds} if kinds else {}), model)
    assert [book.class_of(*(f"{gap} ms" for gap in gaps)) for gaps in CODE] == [0, 1, 2]
    assert book.masses == pytest.approx([1 / 3] * 3, abs=0.04)
    # The noise of a mean over 300 windows is 0.058.
    assert np.sqrt(np.mean((book.means - WAVEFORMS) ** 2)) < 0.065
    low, high = book.bands
    assert 0.91 < np.mean((low < WAVEFORMS) & (high > WAVEFORMS)) < 0.99


def test_equal_classes_are_merged_at_any_solution():
    patterns = planted_patterns()
    diagram = contsym.trace(GAUSSIAN.problem(patterns, 5), 2.0, explore="best")
    assert len(cb.Codebook(patterns, diagram.best(2.0))) == 3
    uniform = cb.Codebook(patterns, diagram.best(0.1))
    assert np.allclose(uniform.means, [patterns.windows.mean(axis=0)])
    for solution in diagram.at(1.0):
        assert np.allclose(cb.Codebook(patterns, solution).q.sum(axis=0), 1)


def test_bands_do_not_shrink_when_a_stimulus_is_repeated():
    random = np.random.default_rng(0)
    stimulus = lfilter([1], [1, -0.9], random.standard_normal(20_000))
    spikes = np.sort(random.choice(20_000, 800, replace=False))

    def widths(repeats):
        recording = cb.read_recording([spikes] * repeats, stimulus, unit="ms", sampling="1 ms")
        low, high = fitted(cb.cut_patterns(recording, silence="0"), classes=1).bands
        return np.mean(high - low)

    assert widths(9) == pytest.approx(widths(1), rel=0.05)


def test_new_patterns(book):
    assert book.members[2] == ["single"]
    assert book.class_of("1 ms", "1 ms") == 0
    assert book.class_of("0.016 s", "0.012 s") == 1
    assert book.class_of("50 ms") == 2
    other = planted_patterns(seed=5, events=60)
    truth = np.digitize(np.nan_to_num(other.intervals[:, 0], nan=99), [8, 30])
    assert np.array_equal(book.memberships(other).argmax(axis=0), truth)
    with pytest.raises(contsym.InputError, match="with its unit"):
        book.class_of(4, 4)
    with pytest.raises(contsym.InputError, match="has only pairs"):
        fitted(planted_patterns(cut={"kinds": "pairs"}), classes=2).class_of()
    with pytest.raises(contsym.InputError, match="same kinds, limit and resolution"):
        book.memberships(planted_patterns(cut={"resolution": "1 ms"}))


def test_a_solution_of_other_patterns_is_refused(book):
    with pytest.raises(contsym.InputError, match="other patterns"):
        cb.Codebook(book.patterns.take(slice(1, None)), book.solution)


def test_problems_with_nothing_to_cluster_are_named(book):
    with pytest.raises(contsym.InputError, match="only 'single'"):
        GAUSSIAN.problem(planted_patterns(cut={"kinds": "singles"}), 2)
    with pytest.raises(contsym.InputError, match="the same round every pattern"):
        GAUSSIAN.problem(evolve(book.patterns, windows=0 * book.patterns.windows + 0.1), 2)


def test_channels_count_alike_whatever_their_units(book):
    windows = book.patterns.windows * [[1e-6], [1e4]]
    with_dead_channel = np.concatenate([windows, np.full_like(windows[:, :1], 0.3)], axis=1)
    rescaled = fitted(evolve(book.patterns, windows=with_dead_channel))
    assert pytest.approx(book.solution.D, rel=1e-6) == rescaled.solution.D


def test_boundaries_lie_midway_between_the_planted_intervals(matching):
    assert (matching.classes == [0, 1, 2]).all() and matching.overlap.min() > 0.9
    boundary = matching.boundary(0, 1)
    assert boundary.values == pytest.approx([7, 8, 9], abs=0.4)
    assert (boundary.mean, boundary.spread) == pytest.approx((8, 1), abs=0.3)
    assert boundary.histograms.sum(axis=1) == pytest.approx([1, 1, 1])
    with pytest.raises(contsym.InputError, match="in no recording"):
        matching.boundary(0, 2)


def test_matching_follows_the_patterns_and_not_the_numbers(book):
    lacking = fitted(planted_patterns(code=((), CODE[1], ())), classes=2)
    matching = cb.match_classes([book, lacking])
    assert matching.classes.tolist() == [[0, 1, 2], [-1, 0, 1]]
    assert matching.boundary(0, 1).found.tolist() == [True, False]


def test_the_codebook_picture_shows_the_means_and_keeps_text_as_text(book):
    names = (r"$\nonsense{$", "<b>across</b>")
    figure = cb.plot_codebook(cb.Codebook(evolve(book.patterns, channels=names), book.solution))
    figure.savefig(io.BytesIO(), format="svg")
    along, across, plane = figure.axes
    assert np.array_equal(across.lines[1].get_ydata(), book.means[1, 1])
    colours = plane.collections[0].get_facecolor()
    expected = np.array([band.get_facecolor()[0] for band in along.collections])[book.assignments]
    assert np.array_equal(colours[:, :3], expected[:, :3])


def test_words_are_drawn_spike_by_spike():
    book = fitted(planted_patterns(cut={"kinds": "words"}))
    assert len(cb.plot_codebook(book).axes[-1].patches) == book.patterns.vocabulary.codes.sum()


def test_the_boundary_picture_marks_the_mean_and_its_spread(matching):
    boundary = matching.boundary(0, 1)
    figure = cb.plot_boundaries({"$cell_{$": boundary, "second": matching.boundary(0, 1, 1)})
    figure.savefig(io.BytesIO(), format="svg")
    marks = sorted(
        line.get_xdata()[0] for line in figure.axes[0].lines if len(line.get_xdata()) == 2
    )
    assert marks == pytest.approx(boundary.mean + boundary.spread * np.array([-1, 0, 1]))
