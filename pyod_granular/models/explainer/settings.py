"""The numbers behind a classifier's explanations and its check of labels."""

from dataclasses import dataclass

from ...saving import record


@record("explainer settings")
@dataclass(frozen=True)
class Settings:
    """They are saved with a model, so that it keeps its answers."""

    n_compared: int = 40  # the nearest rows of each class, whose distances `explain` compares

    # Held-out probabilities
    widest_vote: int = 100  # where plain votes must stand in for them
    fewest_equals: int = 5  # fewer equal rows may be copies of one, so they are left out together
    prior_rows: float = 5.0  # how many equal rows the answer without them is worth

    # How often labels are wrong
    most_rows: int = 10_000  # that it is measured on
    least_like: float = 0.2  # the share of the other classes' rows on which a floor is measured
    less_like: float = 0.6  # the share with which it is compared, to see whether it is flat
    most_like: float = 0.25  # the share of a class's own on which its ceiling is
    sharpness: float = 4.0  # of those edges, which are soft so as not to split equal rows
    usual_noise: float = 0.05  # for tables too small to tell
    usual_noise_rows: float = 20.0  # how many rows that is worth
    most_noise: float = 0.1  # a higher floor is taken for a hard class, unless it is flat
    reach: float = 2.8  # a score is 1/2 where a label's odds are this many times the floor
