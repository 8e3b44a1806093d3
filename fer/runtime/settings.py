"""The base of every typed section of params.yaml."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from fer.runtime.errors import FerError


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def parse(cls, values: Any, key: str = "", file: str = "params.yaml") -> Self:
        """Check `values`, found under `key` in `file`; an error names the whole key."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems = [_describe(problem, key) for problem in error.errors()]
            raise FerError(f"{file}: " + "; ".join(problems)) from None


def _describe(problem: Any, key: str) -> str:
    name = ".".join(str(part) for part in (key, *problem["loc"]) if part != "")
    if problem["type"] == "extra_forbidden":
        return f"unknown key {name}"
    if problem["type"] == "missing":
        return f"missing key {name}"
    cause = problem["msg"].removeprefix("Value error, ")
    got = "" if isinstance(problem["input"], dict) else f" (got {problem['input']!r})"
    return f"{name}: {cause}{got}"
