"""Which of an expert's rules shaped the advice."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tabscout_tui.views.blocks import Line, View

if TYPE_CHECKING:
    from tabscout.advising.steering import SteeringResult


def steering_view(steered: SteeringResult) -> View:
    fired = [Line(f"Steered by: {directive.rule}", "warning") for directive in steered.fired]
    undecided = [Line(f"Not applied, for want of a value: {rule}", "dim") for rule in steered.undecided]
    return [*(fired or [Line("No steering rule fired.", "dim")]), *undecided]
