"""A whole run: from a data directory to a model directory."""

import glob
import hashlib
import logging
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import torch
from accelerate import Accelerator

from stylebreak.backends.torch_backend import TorchBackend
from stylebreak.config.manifest import FORMAT, Manifest, Provenance
from stylebreak.config.recipe import Recipe
from stylebreak.features.inputs import Featurize, Featurizer
from stylebreak.io.output import remove_temporary_files, require_writable
from stylebreak.models.network import Network
from stylebreak.persistence.directory import SavedModel
from stylebreak.persistence.replacement import replace_model, require_model_output
from stylebreak.pipeline.model import Model
from stylebreak.pipeline.predictor import Predictor
from stylebreak.training.baselines import fit_baseline
from stylebreak.training.batches import CollatedBatches, plan_batches
from stylebreak.training.card import write_card
from stylebreak.training.checkpoint import TrainingState, get_checkpoint_path
from stylebreak.training.contrastive import ContrastiveObjective, ContrastiveSampler
from stylebreak.training.corpus import Corpus, read_corpus
from stylebreak.training.curve import write_curve
from stylebreak.training.finalization import calibrate_model, validate_model
from stylebreak.training.initialization import find_starting_point, initialize_network
from stylebreak.training.losses import Objective
from stylebreak.training.preencoding import preencode_documents
from stylebreak.training.serialization import serialize_network
from stylebreak.training.thresholds import tune_levels
from stylebreak.training.trainer import Batches, Trainer, start_accelerator

logger = logging.getLogger(__name__)
_MIXED_DOCUMENTS_PER_EVALUATION = 600
_BATCHES_PER_SIZE_ESTIMATE = 20


def train_model(
    data: Path,
    output_directory: Path,
    recipe: Recipe,
    *,
    validation: Path | None = None,
    start_from: Path | None = None,
    overwrite: bool = False,
    device: str = "auto",
    cache: Path | None = None,
) -> Manifest | None:
    """Train and save a model. The arguments are the options of `stylebreak train`.

    Returns:
        The saved manifest; None in all but the main process of a distributed run.

    Raises:
        StylebreakError: The data, the recipe or the output directory cannot be used.
    """
    output_directory = output_directory.resolve()
    require_model_output(output_directory, overwrite)
    start = find_starting_point(recipe, start_from)
    recipe, encoder_authors = start.recipe, start.load_encoder_authors()
    is_contrastive = recipe.training.loss == "contrastive"
    corpus = read_corpus(data, recipe, validation, () if is_contrastive else encoder_authors)
    if corpus.mixer and recipe.encoder.kind == "style" and not recipe.encoder.is_frozen:
        encoder_authors |= {t.author_hash for c in corpus.mixer.collections for t in c.texts}
    require_writable(output_directory.parent)
    accelerator = start_accelerator(device)
    if not accelerator.is_main_process:
        logging.getLogger("stylebreak").setLevel(logging.ERROR)
    document_count = recipe.training.mixed_documents if corpus.mixer else len(corpus.train)
    if is_contrastive and corpus.mixer:
        document_count = sum(len(collection.texts) for collection in corpus.mixer.collections)
    counts = document_count, len(corpus.dev), len(corpus.validation)
    logger.info("Documents: %d train, %d dev, %d validation.", *counts)
    torch.manual_seed(recipe.training.seed)
    network, featurizer = initialize_network(start, corpus.train)
    provenance = Provenance(
        data=data.resolve().name,
        documents=document_count,
        steps=0,
        minutes=0,
        device=f"{accelerator.device.type}, {accelerator.mixed_precision.replace('no', 'fp32')}",
        started_from=start_from.resolve().name if start_from else None,
    )
    frozen_source = None
    if recipe.encoder.is_frozen and start.source and start.source.manifest.format == FORMAT:
        is_same_precision = (
            start.source.manifest.recipe.training.quantize == recipe.training.quantize
        )
        frozen_source = start.source if is_same_precision else None
    checkpoint_path = get_checkpoint_path(output_directory)
    with TemporaryDirectory(ignore_cleanup_errors=True) as temporary_cache:
        run = _Run(accelerator, network, featurizer, corpus, provenance, frozen_source)
        state = run.fit_network(checkpoint_path, cache or Path(temporary_cache))
        accelerator.end_training()
        if not accelerator.is_main_process:
            return None
        update = {"steps": state.step, "minutes": round(state.seconds / 60, 2)}
        saved = serialize_network(
            network.cpu(),
            featurizer,
            provenance.model_copy(update=update),
            run.frozen_source,
            encoder_authors,
        )
        # Thresholds and scores come from the stored weights, as users will run them.
        model = Model(saved, run.device, cache or Path(temporary_cache))
        layout = network.encoder.layout
        vector_widths = layout.vector_widths if layout.has_weighted_vectors else ()
        saved = validate_model(calibrate_model(saved, model, corpus, vector_widths), model, corpus)
    with replace_model(output_directory, overwrite) as directory:
        saved.write(directory)
        write_card(directory, output_directory.name, saved.manifest)
        if state.evaluations:  # a baseline has none
            write_curve(directory, state.evaluations)
    checkpoint_path.unlink(missing_ok=True)
    for path in (output_directory, checkpoint_path):
        remove_temporary_files(path.parent, glob.escape(path.name))
    return saved.manifest


@dataclass
class _Run:
    accelerator: Accelerator
    network: Network
    featurizer: Featurizer
    corpus: Corpus
    provenance: Provenance
    frozen_source: SavedModel | None

    @property
    def device(self) -> str:
        device = self.accelerator.device
        return "cpu" if device.type == "cpu" else str(device)

    def fit_network(self, checkpoint_path: Path, cache: Path) -> TrainingState:
        network, recipe, corpus = self.network, self.network.recipe, self.corpus
        if recipe.training.loss == "contrastive":
            assert corpus.mixer is not None
            sampler = ContrastiveSampler(corpus.mixer.collections, network, self.featurizer)
            contrastive = ContrastiveObjective(network)
            return self._run_trainer(contrastive, sampler, self.featurizer, checkpoint_path)
        batches = plan_batches(corpus, recipe, is_cuda=self.device != "cpu")
        examples = (example for step in range(len(batches)) for example in batches[step])
        if recipe.training.fit != "loop":
            return fit_baseline(network, self.featurizer, list(examples))
        encoder = network.encoder
        featurize: Featurize = self.featurizer
        # Mixed documents rarely repeat a segment, so on a GPU their encoder runs in each step.
        if recipe.encoder.is_frozen and (self.device == "cpu" or not corpus.mixer):
            model = Model(self._serialize_untrained(), self.device, cache)
            featurize = model.predictor.featurize
            if not corpus.mixer:
                documents = chain((e.segments for e in examples), (d.segments for d in corpus.dev))
                featurize = preencode_documents(model, documents)
            network.encoder = torch.nn.Module()  # keeps it out of the checkpoints
        elif recipe.encoder.kind == "pooled":
            self._serialize_untrained()  # an export failure must not wait until after training
        step_count = min(_BATCHES_PER_SIZE_ESTIMATE if corpus.mixer else len(batches), len(batches))
        sizes = (sum(len(e.changes) for e in batches[step]) for step in range(step_count))
        collated = CollatedBatches(batches, network, featurize)
        with encoder.cache_activations(recipe.training.cache_gigabytes):
            objective = Objective(network, fmean(sizes))
            state = self._run_trainer(objective, collated, featurize, checkpoint_path)
        network.encoder = encoder
        return state

    def _serialize_untrained(self) -> SavedModel:
        saved = serialize_network(
            self.network, self.featurizer, self.provenance, self.frozen_source
        )
        if self.network.recipe.encoder.is_frozen:
            self.frozen_source = saved
        return saved

    def _run_trainer(
        self,
        objective: torch.nn.Module,
        batches: Batches,
        featurize: Featurize,
        checkpoint_path: Path,
    ) -> TrainingState:
        recipe, accelerator = self.network.recipe, self.accelerator
        backend = TorchBackend(
            self.network, accelerator.device, accelerator.mixed_precision == "bf16"
        )
        dev = self.corpus.dev[: _MIXED_DOCUMENTS_PER_EVALUATION if self.corpus.mixer else None]
        evaluate = partial(tune_levels, Predictor(featurize, backend, recipe), dev, recipe.training)
        trainer = Trainer(accelerator, objective, batches, evaluate)
        return trainer.fit(checkpoint_path, self._hash_run())

    def _hash_run(self) -> str:
        settings = self.network.recipe.model_dump(exclude={"card"})
        start = self.provenance.started_from or ""
        digest = hashlib.sha256(f"{settings}{start}{self.accelerator.num_processes}".encode())
        for document in self.corpus.train:
            digest.update(repr(document).encode())
        return digest.hexdigest()
