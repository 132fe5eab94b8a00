"""A head without parameters, by which a style encoder alone is scored."""

from torch import Tensor, nn

from stylebreak.config.heads import CosineSettings
from stylebreak.models.encoders.base import EmbeddingLayout
from stylebreak.models.heads.classifier import build_boundary_output

_SCALE, _OFFSET = 8, 0.1


class CosineHead(nn.Module):
    def __init__(self, settings: CosineSettings, layout: EmbeddingLayout) -> None:
        super().__init__()
        self.author_width = sum(layout.vector_widths[:2])  # the third vector encodes the subject

    def forward(self, embeddings: Tensor, mask: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        vectors = nn.functional.normalize(embeddings[..., : self.author_width], dim=2)
        cosines = (vectors[:, :-1] * vectors[:, 1:]).sum(2)  # [windows, boundaries]
        return build_boundary_output(_SCALE * (_OFFSET - cosines), mask)
