"""Rate distortion over a fixed reproduction alphabet."""

import numpy as np

import contsym


@contsym.hookimpl
def contsym_problems() -> dict[str, object]:
    return {"rd": rate_distortion}


def rate_distortion(distortion: contsym.Distortion, classes: int | None = None) -> contsym.Problem:
    """Rate distortion with a fixed alphabet: −I(Y;T) − β·E d(y, t), in nats."""
    source, matrix = distortion.source, distortion.matrix

    def decoders(q: np.ndarray, beta: float) -> np.ndarray:
        """p(y|t), with zeros for a letter that is not in use."""
        masses = q @ source
        return q * source / np.where(masses > 0, masses, 1.0)[:, None]

    def rate(q: np.ndarray, beta: float) -> float:
        ratios = decoders(q, beta) / source
        return max(np.sum(q * source * np.log(np.where(ratios > 0, ratios, 1.0))), 0.0)

    return contsym.alphabet(
        source,
        matrix,
        classes=classes,
        data=distortion,
        observables={"rate": rate, "distortion": lambda q, beta: source @ (q.T * matrix).sum(1)},
        features={"decoders": decoders},
    )
