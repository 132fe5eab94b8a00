"""The one training loop."""

import logging
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import fmean
from typing import Any, Protocol

import joblib
import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from threadpoolctl import threadpool_limits
from torch.utils.data import DataLoader

from stylebreak.backends.torch_backend import get_torch_device, has_fast_bf16
from stylebreak.errors import StylebreakError
from stylebreak.models.network import Network
from stylebreak.progress import track_progress
from stylebreak.training.checkpoint import (
    Evaluation,
    TrainingState,
    load_checkpoint,
    save_checkpoint,
)
from stylebreak.training.thresholds import DevScore

logger = logging.getLogger(__name__)
_CHECKPOINT_INTERVAL_SECONDS = 120
_MAX_LOADER_WORKERS = 14


class Batches(Protocol):
    """The collated batch of each step. It depends only on the seed and the step."""

    def __len__(self) -> int: ...

    def __getitem__(self, step: int) -> Any: ...


def start_accelerator(device: str) -> Accelerator:
    """Return an accelerator that uses bf16 where the hardware makes it faster."""
    if device not in ("auto", "cpu", "cuda"):
        raise StylebreakError(
            f"--device must be auto, cpu or cuda, not {device}; CUDA_VISIBLE_DEVICES selects a GPU"
        )
    if device == "auto":
        device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.backends.cuda.enable_cudnn_sdp(False)  # it compiles a kernel for each sequence length
    return Accelerator(
        cpu=device == "cpu",
        mixed_precision="bf16" if has_fast_bf16(get_torch_device(device)) else "no",
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
    )


def compute_rate_factor(progress: float, step_fraction: float, warmup: float) -> float:
    """Return the factor of a linear warm-up and a linear decay to zero, at `progress` of 1."""
    return min(
        (progress + step_fraction) / warmup if warmup else 1, (1 - progress) / (1 - warmup), 1
    )


def _build_optimizer(network: Network) -> torch.optim.Optimizer:
    settings, is_frozen = network.recipe.training, network.recipe.encoder.is_frozen
    body_ids = set() if is_frozen else set(map(id, network.encoder.get_body_parameters()))
    parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
    groups = [
        {"params": [p for p in parameters if (id(p) in body_ids) == is_body], "peak_rate": rate}
        for is_body, rate in ((True, settings.encoder_rate), (False, settings.head_rate))
    ]
    return torch.optim.AdamW(groups, weight_decay=settings.weight_decay, fused=True)


def _limit_worker_threads(worker_index: int) -> None:
    threadpool_limits(1)


def _keep_batch(batch: Any) -> Any:
    """Replaces the data loader's conversion to tensors, which needs shared memory."""
    return batch


class Trainer:
    """Every random choice follows from the seed and the step, so a resumed run repeats exactly."""

    def __init__(
        self,
        accelerator: Accelerator,
        objective: Any,
        batches: Batches,
        evaluate: Callable[[], Mapping[str, DevScore]],
    ) -> None:
        """Prepare the optimizer.

        Args:
            accelerator: The device, the precision and the processes.
            objective: A module with `network` and `get_stage`, which maps a batch and the
                progress to a loss.
            batches: Those of all processes, interleaved.
            evaluate: Scores the network on the dev split, by level.
        """
        self.accelerator, self.objective, self.evaluate = accelerator, objective, evaluate
        self.batches, self.network = batches, objective.network
        self.settings = self.network.recipe.training
        self.step_count = len(batches) // accelerator.num_processes
        if not self.step_count:
            raise StylebreakError("too few training documents for a step in each process")
        self.wrapped_objective, self.optimizer = accelerator.prepare(
            objective, _build_optimizer(self.network)
        )
        self.best_weights: dict[str, torch.Tensor] = {}

    def fit(self, checkpoint_path: Path, run_digest: str) -> TrainingState:
        """Train, from the checkpoint if it exists, and load the selected weights."""
        state = TrainingState(run_digest=run_digest)
        if checkpoint_path.exists():
            state, self.best_weights = load_checkpoint(
                checkpoint_path, run_digest, self.network, self.optimizer
            )
            logger.info("Resuming at step %d.", state.step)
        start_time, checkpoint_seconds = time.monotonic() - state.seconds, state.seconds
        is_main_process = self.accelerator.is_main_process
        with track_progress("Training", 1, is_main_process) as update_progress:
            for batch in self._load_batches(state.step):
                if state.progress >= 1:
                    break
                state.losses.append(self._run_step(state, batch))
                state.step += 1
                elapsed = torch.tensor(
                    time.monotonic() - start_time, device=self.accelerator.device
                )
                state.seconds = self.accelerator.reduce(elapsed, "mean").item()
                time_fraction = state.seconds / 60 / (self.settings.minutes or np.inf)
                state.progress = min(max(state.step / self.step_count, time_fraction), 1)
                is_due = state.progress * self.settings.checks >= len(state.evaluations) + 1
                if is_due:
                    self._record_evaluation(state)
                if is_due or state.seconds - checkpoint_seconds > _CHECKPOINT_INTERVAL_SECONDS:
                    checkpoint_seconds = state.seconds
                    if is_main_process:
                        save_checkpoint(
                            checkpoint_path, state, self.network, self.optimizer, self.best_weights
                        )
                update_progress(state.progress)
        if self.best_weights:
            self.network.load_state_dict(self.best_weights)
        return state

    def _load_batches(self, first_step: int) -> DataLoader:
        stride, offset = self.accelerator.num_processes, self.accelerator.process_index
        is_cuda = self.accelerator.device.type == "cuda"
        return DataLoader(
            self.batches,  # type: ignore[arg-type]
            batch_size=None,
            sampler=range(first_step * stride + offset, self.step_count * stride, stride),
            collate_fn=_keep_batch,
            num_workers=min(joblib.cpu_count() // stride, _MAX_LOADER_WORKERS) if is_cuda else 0,
            worker_init_fn=_limit_worker_threads,
            pin_memory=is_cuda,  # its thread receives the next batch during a step
        )

    def _run_step(self, state: TrainingState, batch: Any) -> float:
        torch.manual_seed(hash((self.settings.seed, state.step, self.accelerator.process_index)))
        start, stop = self.objective.get_stage(state.progress)
        stage_progress = (state.progress - start) / (stop - start)
        step_fraction = 1 / self.step_count / (stop - start)
        factor = compute_rate_factor(stage_progress, step_fraction, self.settings.warmup)
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak_rate"] * factor
        loss = self.wrapped_objective.train()(batch, state.progress)
        self.accelerator.backward(loss)
        if self.settings.clip:
            self.accelerator.clip_grad_norm_(self.network.parameters(), self.settings.clip)
        self.optimizer.step()
        self.optimizer.zero_grad()
        if not np.isfinite(value := loss.item()):
            raise StylebreakError(
                f"the loss is {value} at step {state.step}; "
                "lower training.encoder_rate and training.head_rate"
            )
        return value

    def _record_evaluation(self, state: TrainingState) -> None:
        scores = self.evaluate()
        evaluation = Evaluation(
            step=state.step,
            minutes=state.seconds / 60,
            train_loss=fmean(state.losses),
            dev_loss=fmean(score.loss for score in scores.values()),
            dev_f1=fmean(score.f1 for score in scores.values()),
        )
        is_best = all(evaluation.dev_f1 >= earlier.dev_f1 for earlier in state.evaluations)
        if is_best and self.settings.keep == "best":
            weights = self.network.state_dict()
            self.best_weights = {key: value.to("cpu", copy=True) for key, value in weights.items()}
        state.evaluations.append(evaluation)
        state.losses = []
        logger.info(
            "Step %d, %.1f min: loss %.4f; dev loss %.4f, F1 %s",
            *(evaluation.step, evaluation.minutes, evaluation.train_loss, evaluation.dev_loss),
            ", ".join(f"{level} {score.f1:.4f}" for level, score in scores.items()),
        )
