"""The state of an unfinished run, in one safetensors file."""

from pathlib import Path

import safetensors.torch
from pydantic import BaseModel
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn
from torch.optim import Optimizer

from stylebreak.errors import StylebreakError
from stylebreak.io.output import write_atomically


class Evaluation(BaseModel):
    """A point on the learning curve."""

    step: int
    minutes: float
    train_loss: float
    dev_loss: float
    dev_f1: float


class TrainingState(BaseModel):
    run_digest: str
    """A digest of the recipe and the data."""
    step: int = 0
    seconds: float = 0
    progress: float = 0
    """The fraction of the schedule that has passed."""
    losses: list[float] = []
    """The loss of each step since the last evaluation."""
    evaluations: list[Evaluation] = []


def get_checkpoint_path(model_directory: Path) -> Path:
    return model_directory.with_name(f"{model_directory.name}.checkpoint")


def save_checkpoint(
    path: Path,
    state: TrainingState,
    network: nn.Module,
    optimizer: Optimizer,
    best_weights: dict[str, Tensor],
) -> None:
    """Write a checkpoint atomically. `best_weights` is empty if the run keeps its last weights."""
    groups = {"now": network.state_dict(), "best": best_weights, **optimizer.state_dict()["state"]}
    tensors = {
        f"{group}/{name}": tensor.contiguous()
        for group, members in groups.items()
        for name, tensor in members.items()
    }
    write_atomically(path, safetensors.torch.save(tensors, {"progress": state.model_dump_json()}))


def load_checkpoint(
    path: Path, run_digest: str, network: nn.Module, optimizer: Optimizer
) -> tuple[TrainingState, dict[str, Tensor]]:
    """Restore a run from its checkpoint.

    Args:
        path: The checkpoint.
        run_digest: The digest of the current run, which must equal the stored one.
        network: It is changed in place.
        optimizer: It is changed in place.

    Returns:
        The state and the best weights so far.

    Raises:
        StylebreakError: The checkpoint is damaged, or belongs to another run.
    """
    groups: dict[str, dict[str, Tensor]] = {}
    try:
        with safe_open(path, "pt") as stored:
            state = TrainingState.model_validate_json(stored.metadata()["progress"])
            for key in stored.keys():  # noqa: SIM118
                group, name = key.split("/")
                groups.setdefault(group, {})[name] = stored.get_tensor(key).clone()
    except (SafetensorError, ValueError, TypeError, KeyError) as error:
        raise StylebreakError(f"{path}: damaged checkpoint; delete it to restart") from error
    if state.run_digest != run_digest:
        raise StylebreakError(
            f"{path}: an unfinished run with other settings or data; "
            "repeat its command to resume it, or delete this file to restart"
        )
    network.load_state_dict(groups.pop("now"))
    best_weights = groups.pop("best", {})
    optimizer_state = {int(index): members for index, members in groups.items()}
    optimizer.load_state_dict({**optimizer.state_dict(), "state": optimizer_state})
    return state, best_weights
