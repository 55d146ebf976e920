"""The benchmarks' inputs. The two real tables are not distributed, and have seeded stand-ins."""

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.special import softmax

import contsym
from benchmarks.harness import COLOUR_FILE, NEWSGROUPS_FILE, Options
from contsym.arrays import Array
from tests.tables import random_points


def newsgroups_table(options: Options) -> tuple[str, Array]:
    """20 groups by 1,000 words, and its name."""
    if options.data:
        return "newsgroups", np.asarray(contsym.read_table(options.data / NEWSGROUPS_FILE).joint)
    random = np.random.default_rng(0)
    families = np.repeat(random.normal(size=(5, 1000)), 4, axis=0)
    preferences = softmax(1.5 * families + 1.3 * random.normal(size=(20, 1000)), axis=0)
    counts = random.poisson(preferences * random.lognormal(5, 0.8, 1000))
    return "synthetic stand-in for newsgroups", counts / counts.sum()


def colour_table(options: Options) -> tuple[str, Array]:
    """The colour perceived against the chip meant, with Gaussian blur in CIELAB, and its name."""
    if options.data:
        chips = np.genfromtxt(options.data / COLOUR_FILE, delimiter=",", names=True)
        name, lab, prior = "colour table", np.c_[chips["L"], chips["a"], chips["b"]], chips["prior"]
    else:
        random = np.random.default_rng(0)
        lightness, hue = np.meshgrid(np.linspace(20, 90, 8), np.arange(40) * np.pi / 20)
        chroma = 55 * np.sin(lightness * np.pi / 110) * random.uniform(0.8, 1.2, hue.shape)
        wheel = np.stack([lightness, chroma * np.cos(hue), chroma * np.sin(hue)], axis=-1)
        lab = np.r_[wheel.reshape(-1, 3), np.outer(np.linspace(15, 96, 10), [1, 0, 0])]
        name, prior = "synthetic stand-in for the colour table", random.lognormal(size=330)
    if options.quick:
        # Halving the distances keeps a chip's neighbours as close as they were.
        name, lab, prior = f"{name}, every eighth chip", lab[::8] / 2, prior[::8]
    return name, softmax(-cdist(lab, lab, "sqeuclidean") / 128, axis=0) * prior / prior.sum()


def point_cloud(count: int) -> Array:
    """The same mixture of eight Gaussians in three dimensions, whatever the count."""
    return random_points(0, count, dimension=3, centres=8)


def topic_counts(rows: int, columns: int) -> sparse.csr_array:
    """Each column has 20 draws from one of ten topics of unequal size and sharpness."""
    random, draws = np.random.default_rng(0), 20
    topics = softmax(np.linspace(1.2, 2, 10)[:, None] * random.normal(size=(10, rows)), axis=1)
    labels = np.sort(random.choice(10, columns, p=softmax(np.linspace(0, 1, 10))))
    sizes = np.bincount(labels, minlength=10)
    drawn = [random.choice(rows, draws * size, p=topic) for topic, size in zip(topics, sizes)]
    owners = np.repeat(random.permutation(columns), draws)
    entries = np.ones(draws * columns), (np.concatenate(drawn), owners)
    return sparse.csr_array(entries, shape=(rows, columns))
