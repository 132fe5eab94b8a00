"""From a torch network to a model's files."""

from collections.abc import Collection

import numpy as np
import safetensors.numpy

from stylebreak.config.manifest import ANY_LEVEL, Calibration, Manifest, Provenance
from stylebreak.features.inputs import Featurizer
from stylebreak.models.export import export_graphs
from stylebreak.models.network import Network
from stylebreak.models.quantization import quantize_network
from stylebreak.persistence import directory
from stylebreak.persistence.directory import SavedModel


def serialize_network(
    network: Network,
    featurizer: Featurizer,
    provenance: Provenance,
    frozen_source: SavedModel | None = None,
    encoder_authors: Collection[int] = (),
) -> SavedModel:
    """Return the network's files, with a threshold of 0.5 and no scores.

    Args:
        network: It must be on the CPU.
        featurizer: Gives the IDF and the tokenizer.
        provenance: The run that trained the network.
        frozen_source: A model of the current format with the same encoder, whose files are reused.
        encoder_authors: The `author_hash` of the authors that a style encoder was trained on.
    """
    if network.recipe.training.quantize and not frozen_source:
        network = quantize_network(network)
    graphs = export_graphs(network, featurizer, include_encoder=not frozen_source)
    files = {directory.GRAPHS[name]: graph.content for name, graph in graphs.items()}
    graph_weights = {name: graph.weights for name, graph in graphs.items()}

    def collect_weights(prefix: str) -> dict[str, np.ndarray]:
        state = network.get_submodule(prefix).state_dict(prefix=f"{prefix}.")
        return {name: tensor.contiguous().numpy() for name, tensor in state.items()}

    idf = {directory.IDF: featurizer.idf.astype(np.float16)}
    files[directory.WEIGHTS] = safetensors.numpy.save(collect_weights("head") | idf)
    encoder_provenance = None
    if frozen_source:
        files |= {n: c for n, c in frozen_source.files.items() if n in directory.ENCODER_FILES}
        source = frozen_source.manifest
        graph_weights = {**source.graph_weights, **graph_weights}  # type: ignore[dict-item]
        is_pretraining = source.recipe.training.loss == "contrastive"
        encoder_provenance = source.provenance if is_pretraining else source.encoder_provenance
    else:
        authors = {directory.ENCODER_AUTHORS: np.array(sorted(encoder_authors), np.int64)}
        files[directory.ENCODER_WEIGHTS] = safetensors.numpy.save(
            collect_weights("encoder") | authors
        )
        if featurizer.tokenizer:
            files[directory.TOKENIZER] = featurizer.tokenizer.to_str().encode()
    manifest = Manifest(
        recipe=network.recipe,
        encoder_config=network.encoder_config,
        provenance=provenance,
        encoder_provenance=encoder_provenance,
        thresholds={ANY_LEVEL: 0.5},
        calibrations={ANY_LEVEL: Calibration()},
        graph_weights=graph_weights,  # type: ignore[arg-type]
    )
    return SavedModel(manifest, files)
