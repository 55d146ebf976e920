"""What a check finds."""

from typing import Any, Literal

from attrs import asdict, frozen

from contsym.errors import InputError


@frozen
class Finding:
    """The outcome of one `rule` for one `subject`, the function or declaration that it concerns.

    A note is no fault: it tells of something that shapes the diagram, or could not be checked.
    """

    rule: str
    subject: str
    status: Literal["passed", "failed", "note"]
    message: str

    def __str__(self) -> str:
        return f"[{self.rule}] {self.subject}: {self.message}"


@frozen(repr=False)
class Verdict:
    """True if no rule failed."""

    problem: str
    findings: tuple[Finding, ...]

    @property
    def failures(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.status == "failed"]

    @property
    def notes(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.status == "note"]

    @property
    def ok(self) -> bool:
        return not self.failures

    def __bool__(self) -> bool:
        return self.ok

    def require(self) -> None:
        """Raise `InputError` if a rule failed."""
        if self.failures:
            raise InputError(f"{self.problem} fails a check. {self.failures[0]}")

    def as_dict(self) -> dict[str, Any]:
        return {"problem": self.problem, "ok": self.ok, "findings": [*map(asdict, self.findings)]}

    def __repr__(self) -> str:
        lines = [f"{finding.status:6}  {finding}" for finding in self.findings]
        passed = sum(finding.status == "passed" for finding in self.findings)
        return "\n".join([*lines, f"{self.problem}: {passed} passed, {len(self.failures)} failed"])


def judged(rule: str, subject: str, fault: str | None, otherwise: str) -> Finding:
    return Finding(rule, subject, "failed" if fault else "passed", fault or otherwise)
