"""How well `verify` tells authors apart, beside Burrows's Delta on the same trials.

    python benchmarks/verification.py VERIFICATION

VERIFICATION holds collections of texts by author. One text of each author is questioned, and the
others are known. An author with one text is therefore no candidate.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from operator import attrgetter
from pathlib import Path

import cyclopts
import numpy as np
from numpy.typing import NDArray
from prose import measure_calibration_error
from sklearn.metrics import roc_auc_score

import stylebreak
from stylebreak.datasets.authors import AuthoredText, read_authored_texts
from stylebreak.pipeline.embeddings import EncodedText, encode_documents
from stylebreak.pipeline.sources import load_segments
from stylebreak.pipeline.verification import MATCH_PROBABILITY, Lineup
from stylebreak.report.tables import format_table
from stylebreak.training.grouping import group_by

DELTA_WORD_COUNTS = (150, 500)
Predictions = tuple[NDArray, NDArray]
"""Probabilities and their labels."""


def compute_delta(questioned: Sequence[str], known: Sequence[str], word_count: int) -> NDArray:
    """Return Burrows's Delta [questioned, known] over the most frequent words of `known`."""
    counts = [Counter(re.findall(r"\w+", text.lower())) for text in [*known, *questioned]]
    words = [word for word, _ in sum(counts[: len(known)], Counter()).most_common(word_count)]
    rates = np.array([[count[word] / count.total() for word in words] for count in counts])
    scores = rates / (rates[: len(known)].std(0) + 1e-9)
    return np.stack([abs(row - scores[: len(known)]).mean(1) for row in scores[len(known) :]])


def measure_delta(questioned: Sequence[str], known: Sequence[str], labels: NDArray) -> list[float]:
    """Return the best AUC of plain Delta, and of Delta standardised by row and by column."""
    plain = [compute_delta(questioned, known, word_count) for word_count in DELTA_WORD_COUNTS]
    standardized = plain
    for axis in (1, 0):
        standardized = [
            (d - d.mean(axis, keepdims=True)) / d.std(axis, keepdims=True) for d in standardized
        ]
    return [
        max(roc_auc_score(labels.ravel(), -delta.ravel()) for delta in variants)
        for variants in (plain, standardized)
    ]


def predict_lineup(
    analyzer: stylebreak.Analyzer,
    questioned: Sequence[EncodedText],
    known: Mapping[str, Sequence[EncodedText]],
) -> NDArray:
    """Return the probabilities [questioned, candidates] that `verify` prints."""
    lineup = Lineup(analyzer.model, analyzer.name, analyzer.verifier)
    for name, texts in known.items():
        for text in texts:
            lineup.add_known_text(name, text)
    comparisons = map(lineup.compare, questioned)
    return np.array([[c.probabilities[name] for name in known] for c in comparisons])


def measure_collection(
    analyzer: stylebreak.Analyzer, texts: Sequence[AuthoredText]
) -> tuple[dict[str, float], dict[str, Predictions]]:
    """Return the collection's scores, and the predictions whose calibration is measured."""
    rng = np.random.default_rng(0)
    texts = list({text.text: text for text in texts}.values())
    documents = (load_segments(text.text, "sentences") for text in texts)
    encoded = dict(zip(texts, encode_documents(analyzer.model, documents), strict=True))
    questioned, known = {}, {}
    for author, own in group_by(texts, attrgetter("author")).items():
        questioned[author], *others = (encoded[own[index]] for index in rng.permutation(len(own)))
        if others:
            known[author] = others
    labels = np.equal.outer(list(questioned), list(known))
    probabilities = predict_lineup(analyzer, list(questioned.values()), known)
    delta, standardized_delta = measure_delta(
        [text.document.text for text in questioned.values()],
        [" ".join(text.document.text for text in own) for own in known.values()],
        labels,
    )
    # Each candidate alone, against their own questioned text and that of a random other author.
    pairs = np.zeros((len(known), 2))
    for index, name in enumerate(known):
        other = str(rng.choice([author for author in questioned if author != name]))
        trial = [questioned[name], questioned[other]]
        pairs[index] = predict_lineup(analyzer, trial, {name: known[name]})[:, 0]
    pair_labels = np.tile([True, False], len(known))
    scores = {
        "candidates": len(known),
        "AUC": roc_auc_score(labels.ravel(), probabilities.ravel()),
        "Delta": delta,
        "standardised Delta": standardized_delta,
        "alone: AUC": roc_auc_score(pair_labels, pairs.ravel()),
        "author rejected": (pairs[:, 0] < MATCH_PROBABILITY).mean(),
        "other accepted": (pairs[:, 1] >= MATCH_PROBABILITY).mean(),
    }
    is_best_correct = labels[np.arange(len(labels)), probabilities.argmax(1)]
    return scores, {
        "all trials": (probabilities.ravel(), labels.ravel()),
        "likeliest candidate": (probabilities.max(1), is_best_correct),
        "one candidate alone": (pairs.ravel(), pair_labels),
    }


def main(verification: Path, model: str = "general") -> None:
    analyzer = stylebreak.load(model)
    groups = group_by(read_authored_texts(verification), attrgetter("collection"))
    names = [name for name, texts in groups.items() if len({t.author for t in texts}) < len(texts)]
    scores, predictions = zip(
        *(measure_collection(analyzer, groups[n]) for n in names), strict=True
    )
    values = np.array([list(row.values()) for row in scores])
    rows = zip([*names, "mean"], [*values, values.mean(0)], strict=True)
    cells = ([name, *(f"{value:.3g}" for value in row)] for name, row in rows)
    print(format_table([["collection", *scores[0]], *cells]))
    for kind in predictions[0]:
        pooled = map(np.concatenate, zip(*(row[kind] for row in predictions), strict=True))
        errors = " ".join(f"{measure_calibration_error(*row[kind]):.3f}" for row in predictions)
        print(f"ECE, {kind}: {measure_calibration_error(*pooled):.3f}; by collection {errors}")


if __name__ == "__main__":
    cyclopts.run(main)
