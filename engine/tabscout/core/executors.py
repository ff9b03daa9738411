"""The fit runner under the name by which `train` opens it."""

from tabscout.core.fit_runner import FitRunner

open_executor = FitRunner
