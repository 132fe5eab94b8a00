import random

import numpy as np
import pytest

from stylebreak.persistence.catalog import find_model
from stylebreak.persistence.directory import read_manifest
from stylebreak.pipeline.profile import fit_profile, measure_distance, measure_traits
from stylebreak.pipeline.selection import (
    Selection,
    apply_level_majority,
    compute_distance_limit,
    select_model,
)
from tests.support import generate_document


def generate_traits(count, seed, authors=(0, 0, 1, 1), transform=str):
    generator = random.Random(seed)
    return measure_traits(
        list(map(transform, generate_document(authors, generator)[0])) for _ in range(count)
    )


@pytest.fixture(scope="module")
def candidates():
    easy, hard = generate_traits(60, 0), generate_traits(60, 1, authors=(0, 0, 2, 2))
    profiles = {"easy": fit_profile(easy), "hard": fit_profile(hard)}
    manifest = read_manifest(find_model("general"))
    return {"benchmark": manifest.model_copy(update={"profiles": profiles}), "general": manifest}


def test_a_flat_directory_suggests_its_level(candidates):
    traits = generate_traits(12, 2, (0, 0, 2, 2))
    assert select_model(candidates, "general", traits, None)[:2] == ("benchmark", "hard")


def test_a_named_level_wins_and_a_few_documents_suggest_none(candidates):
    traits = generate_traits(20, 2)
    assert select_model(candidates, "general", traits, "hard")[:2] == ("benchmark", "hard")
    assert select_model(candidates, "general", traits[:6], None)[:2] == ("benchmark", None)


def test_other_text_gets_the_default_even_in_a_benchmarks_layout(candidates):
    traits = generate_traits(20, 2, transform="“{}” she said, and — slowly — went home.".format)
    assert select_model(candidates, "general", traits, "easy").model == "general"


@pytest.mark.parametrize(
    ("document_count", "level", "expected"),
    [(1, None, "general"), (3, None, "general"), (3, "easy", "benchmark"), (128, None, "general")],
)
def test_a_loose_resemblance_needs_other_evidence(candidates, document_count, level, expected):
    profile = candidates["benchmark"].profiles["easy"]
    # Every trait is 0.6 standard deviations from the benchmark's mean, as a blog post's can be.
    traits = np.tile(np.add(profile.mean, 0.6 * np.array(profile.spread)), (document_count, 1))
    assert 0.25 < measure_distance(profile, traits) < 0.38
    assert select_model(candidates, "general", traits, level).model == expected


def test_one_document_gets_no_wider_limit_than_three():
    assert compute_distance_limit(1, has_level=True) == compute_distance_limit(3, has_level=True)


def test_slightly_longer_segments_than_a_uniform_training_set_still_match():
    traits = measure_traits([["word " * 20] * 4] * 10)
    assert measure_distance(fit_profile(traits), measure_traits([["word " * 22] * 4])) < 0.15


@pytest.mark.parametrize(
    ("outlier", "other_count", "expected"),
    [
        (Selection("general", "easy", "", "pan26"), 2, "pan26"),
        (Selection("general", "easy", "", "pan26"), 1, "general"),
        (Selection("general", "easy", "", "pan25"), 2, "general"),
        (Selection("general", None, "", "pan26"), 2, "general"),
    ],
)
def test_a_level_follows_most_others_to_its_nearest_model(outlier, other_count, expected):
    others = [Selection("pan26", "hard", "", "pan26")] * other_count
    assert apply_level_majority([outlier, *others])[0].model == expected
