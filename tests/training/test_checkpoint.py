import pytest
import torch

from stylebreak.errors import StylebreakError
from stylebreak.training.checkpoint import TrainingState, load_checkpoint, save_checkpoint


def test_a_checkpoint_keeps_the_best_weights_beside_the_current_ones(tmp_path):
    source, target = torch.nn.Linear(2, 1), torch.nn.Linear(2, 1)
    state, best_weights = TrainingState(run_digest="a", step=3), {"bias": torch.tensor([7.0])}
    path = tmp_path / "model.checkpoint"
    save_checkpoint(path, state, source, torch.optim.AdamW(source.parameters()), best_weights)
    optimizer = torch.optim.AdamW(target.parameters())
    assert load_checkpoint(path, "a", target, optimizer) == (state, best_weights)
    assert torch.equal(target.weight, source.weight)
    path.write_bytes(path.read_bytes()[:-4])
    with pytest.raises(StylebreakError, match="damaged checkpoint"):
        load_checkpoint(path, "a", target, optimizer)
