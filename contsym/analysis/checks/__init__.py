"""Verdicts on a problem: is it what it declares itself to be?"""

from contsym.analysis.checks.speed import speed_advice, with_speed_advice
from contsym.analysis.checks.suite import check, quick_checks
from contsym.analysis.checks.verdict import Finding, Verdict

__all__ = ["Finding", "Verdict", "check", "quick_checks", "speed_advice", "with_speed_advice"]
