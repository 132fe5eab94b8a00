"""Adding thresholds, a decoder, profiles and scores to a stored network."""

from collections.abc import Sequence
from operator import attrgetter

import safetensors.numpy

from stylebreak.config.manifest import ANY_LEVEL, Calibration, Profile
from stylebreak.metrics.leaks import measure_leakage
from stylebreak.metrics.scores import score
from stylebreak.persistence.directory import DECODER_WEIGHTS, SavedModel
from stylebreak.pipeline.model import Model
from stylebreak.pipeline.profile import fit_profile, measure_traits, sample_evenly
from stylebreak.training.corpus import Corpus
from stylebreak.training.decoder_fitting import fit_decoder
from stylebreak.training.grouping import group_by
from stylebreak.training.thresholds import tune_threshold

_PROFILE_SAMPLE_SIZE = 1500


def _fit_profiles(corpus: Corpus) -> dict[str, Profile]:
    groups = group_by(corpus.train, attrgetter("level")) | {None: corpus.train}
    return {
        level or ANY_LEVEL: fit_profile(
            measure_traits(d.segments for d in sample_evenly(group, _PROFILE_SAMPLE_SIZE))
        )
        for level, group in groups.items()
    }


def calibrate_model(
    saved: SavedModel, model: Model, corpus: Corpus, vector_widths: Sequence[int]
) -> SavedModel:
    """Fit what is chosen on the dev split, and apply it to `model` too.

    Args:
        saved: The stored network.
        model: The same, running.
        corpus: Gives the dev split, and the training text for the profiles.
        vector_widths: The layout of style embeddings; empty for another encoder.
    """
    settings, files = saved.manifest.recipe.training, dict(saved.files)
    groups = group_by(corpus.dev, attrgetter("level")) | {None: corpus.dev}
    names, calibration = [level or ANY_LEVEL for level in groups], Calibration()
    if settings.false_positive_rate is not None:
        documents = ((document.segments, document.level) for document in corpus.dev)
        results = list(model.predictor(documents, keep_embeddings=True))
        model.decoder, calibration, threshold = fit_decoder(
            corpus.dev, results, vector_widths, settings.false_positive_rate
        )
        files[DECODER_WEIGHTS] = safetensors.numpy.save(model.decoder.to_weights())
        thresholds = [threshold] * len(names)
    elif settings.threshold == "tuned":
        thresholds = [
            tune_threshold(model.predictor, group, level, settings).threshold
            for level, group in groups.items()
        ]
    else:
        thresholds = [settings.threshold] * len(names)
    update = {
        "thresholds": dict(zip(names, thresholds, strict=True)),
        "calibrations": dict.fromkeys(names, calibration),
        "profiles": _fit_profiles(corpus) if corpus.is_benchmark else {},
    }
    model.manifest = saved.manifest.model_copy(update=update)
    return SavedModel(model.manifest, files)


def validate_model(saved: SavedModel, model: Model, corpus: Corpus) -> SavedModel:
    """Add the scores and the leak check on the validation split, if there is one."""
    if not corpus.validation:
        return saved
    scores, leaks, seen = {}, {}, corpus.collect_seen_segments()
    groups = group_by(corpus.validation, attrgetter("level", "genre"))
    for (level, genre), documents in groups.items():
        name, threshold = level or genre or ANY_LEVEL, model.manifest.get_threshold(level)
        segments = [document.segments for document in documents]
        results = zip(documents, model.predict_probabilities(segments, level), strict=True)
        scores[name] = score((document.changes, p >= threshold) for document, p in results)
        leaks[name] = measure_leakage(segments, seen)
    update = {"scores": scores, "leaks": leaks, "validation_data": corpus.validation_name}
    return SavedModel(saved.manifest.model_copy(update=update), saved.files)
