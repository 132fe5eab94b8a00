"""Options that several commands share."""

from typing import Annotated

from cyclopts import Parameter, validators


def _validate_probability(_: type, value: float | None) -> None:
    if value is not None and not 0 <= value <= 1:
        raise ValueError("It must be between 0 and 1.")


AT_LEAST_ONE = Parameter(validator=validators.Number(gte=1))
Threshold = Annotated[float | None, Parameter(validator=_validate_probability)]
