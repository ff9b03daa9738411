"""The race: more rows, and then more folds, go only to the models that can still win.

It runs in rounds, and no decision looks at a clock, so any number of cores gives the same result.
"""

import math
from collections.abc import Mapping, Sequence
from statistics import NormalDist

from tabscout.models.bench import Bench, Fit, Standing
from tabscout.models.curves import Curves, Estimate
from tabscout.models.measuring import SMALLEST_CURVE_ROWS
from tabscout.models.model import Model

# A model is dropped once choosing it later could be expected to add less than this to the score.
TOLERANCE = 0.002
# Up to this many training rows fits are cheap: the race is stricter, and the winner has every fold.
SMALL_ROWS = 3000
SMALL_TOLERANCE = 0.0005
CHALLENGERS = 2
# A size is worth a fit if it leaves at most this share of the doubt about a model's final score.
WORTHWHILE = 0.6


def expected_gain(lead: Estimate) -> float:
    """The mean of an uncertain lead, counting a negative one as nothing."""
    if lead.spread <= 0:
        return max(0.0, lead.mean)
    z, normal = lead.mean / lead.spread, NormalDist()
    return lead.mean * normal.cdf(z) + lead.spread * normal.pdf(z)


def _fuse(first: Estimate, second: Estimate) -> Estimate:
    share = first.spread**2 / (first.spread**2 + second.spread**2 + 1e-12)
    return Estimate(first.mean + share * (second.mean - first.mean), first.spread * math.sqrt(1 - share))


class Race:
    """`models` are in the advised order, and `advice` holds the expected scores of any of them."""

    def __init__(
        self, bench: Bench, models: Sequence[Model], curves: Curves, advice: Mapping[str, Estimate] = {}
    ) -> None:
        self.bench, self.models, self.curves, self.advice = bench, models, curves, advice
        self.small = bench.rows <= SMALL_ROWS
        self.tolerance = SMALL_TOLERANCE if self.small else TOLERANCE

    def run(self) -> None:
        self.bench.run(self.first_round())
        while fits := self.next_round():
            self.bench.run(fits)

    def first_round(self, hurried: bool = False) -> list[Fit]:
        """Every model runs. Unless `hurried`, those that the advice favours skip the smallest sizes."""
        advised = [model for model in self.models if model.name in self.advice]
        fits = []
        for model in self.models:
            rows = min(self.bench.top(model), SMALLEST_CURVE_ROWS * (1 if model in advised else 2))
            if not hurried and model in advised[:CHALLENGERS]:
                rows = self._next_size(model, rows, self.advice[model.name].mean)
            fits.append(Fit(model, rows if 1.5 * rows < self.bench.top(model) else self.bench.top(model)))
        return fits

    def next_round(self) -> list[Fit]:
        """The fits that are most worth making now. There are none once the race is over."""
        if (leader := self.leader()) is None:
            return []
        challengers = self.challengers(leader)[: None if self.small else CHALLENGERS]
        steps = {model.name: self._step(model) for model in (leader, *challengers)}
        fits = {} if self._is_grown(leader) else {leader.name: steps[leader.name]}
        for model in challengers:
            if not self._is_grown(model):
                fits[model.name] = steps[model.name]
            elif self._is_grown(leader):
                shared = self.bench.paired(model.name, leader.name)[0].folds
                fits |= {m.name: steps[m.name] for m in (leader, model) if self._standing(m).folds == shared}
        if not fits and self.small and not self.bench.is_complete(leader.name):
            return self.bench.completing(leader)
        return list(fits.values())

    def leader(self) -> Model | None:
        running = [m for m in self.models if m.name not in self.bench.failures and self.bench.sizes(m.name)]
        running.sort(key=lambda model: (not self._is_grown(model), -self._standing(model).folds))
        leader = running[0] if running else None
        for model in running[1:]:
            if leader and self.lead(model, leader).mean > 1e-9:
                leader = model
        return leader

    def challengers(self, leader: Model) -> list[Model]:
        """The models that can still win, the likeliest first."""
        leads = [
            (self.lead(model, leader), model)
            for model in self.models
            if model is not leader and model.name not in self.bench.failures and self.bench.sizes(model.name)
        ]
        alive = [(lead, m) for lead, m in leads if lead.spread and expected_gain(lead) > self.tolerance]
        return [model for _, model in sorted(alive, key=lambda pair: -expected_gain(pair[0]))]

    def lead(self, model: Model, other: Model) -> Estimate:
        """By how much `model` would beat `other` if both were measured completely."""
        ours, theirs = self.bench.paired(model.name, other.name)
        difference, error = ours.lead_over(theirs)
        if self._is_grown(model) and self._is_grown(other):
            return Estimate(difference, error * math.sqrt(1 - ours.folds / self.bench.folds))
        up, down = self._gain(model, ours.score, ours.rows), self._gain(other, theirs.score, theirs.rows)
        lead = Estimate(difference + up.mean - down.mean, math.hypot(error, up.spread, down.spread))
        if model.name not in self.advice or other.name not in self.advice:
            return lead
        first, second = self.advice[model.name], self.advice[other.name]
        return _fuse(lead, Estimate(first.mean - second.mean, math.hypot(first.spread, second.spread)))

    def _step(self, model: Model) -> Fit:
        standing = self._standing(model)
        if self._is_grown(model):
            return Fit(model, standing.rows, standing.folds)
        return Fit(model, self._next_size(model, standing.rows, standing.score))

    def _next_size(self, model: Model, rows: int, score: float) -> int:
        """The first size at which its curve should have flattened enough to tell something new."""
        doubt, top = self._gain(model, score, rows), self.bench.top(model)
        if model.name in self.advice:
            doubt = _fuse(doubt, self.advice[model.name])
        rows *= 4
        while 3 * rows < top and self._gain(model, score, rows).spread > WORTHWHILE * doubt.spread:
            rows *= 2
        return rows if 3 * rows < top else top

    def _gain(self, model: Model, score: float, rows: int) -> Estimate:
        return self.curves.gain(model.name, score, rows, self.bench.top(model))

    def _standing(self, model: Model) -> Standing:
        standing = self.bench.standing(model.name)
        assert standing
        return standing

    def _is_grown(self, model: Model) -> bool:
        return self._standing(model).rows >= self.bench.top(model)
