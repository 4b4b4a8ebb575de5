"""Fuzzes `load`: python tests/fuzz_load.py SECONDS

Most mutations keep the archive valid, so that they get past its checksums. Whatever loads is used.
"""

import io
import json
import random
import sys
import tempfile
import time
import warnings
import zipfile
from pathlib import Path

import mixdist
from clear_errors import clear_errors_only, is_intended
from saved_models import RAW, SURVEY, TABLE, uses

ODD = [
    None,
    True,
    -1,
    0,
    1,
    3,
    2**31,
    2**64,
    10**30,
    -0.5,
    1e308,
    1e-320,
    "",
    "nominal",
    "ordinal",
    [],
    [[]],
    {},
    {"float": "nan"},
    {"float": "inf"},
]


def places(node):
    for key in (
        range(len(node)) if isinstance(node, list) else node if isinstance(node, dict) else ()
    ):
        yield node, key
        # Long lists of numbers would crowd out everything else.
        if not isinstance(key, int) or key < 20:
            yield from places(node[key])


def flipped(content, chance):
    content = bytearray(content)
    for _ in range(chance.randint(1, 4) * bool(content)):
        content[chance.randrange(len(content))] = chance.choice(
            [0, 0x7F, 0xFF, chance.randrange(256)]
        )
    return bytes(content)


def mutated(original, chance):
    if chance.random() < 0.1:
        return flipped(original, chance)
    with zipfile.ZipFile(io.BytesIO(original)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    if chance.random() < 0.2:
        name = chance.choice(sorted(members))
        members[name] = flipped(members[name], chance)
    else:
        document = json.loads(members["model.json"])
        found = list(places(document))
        (parent, key), (donor, donor_key) = chance.choices(found, k=2)
        if chance.random() < 0.15:
            del parent[key]
        else:
            parent[key] = json.loads(json.dumps(chance.choice([*ODD, donor[donor_key]])))
        members["model.json"] = json.dumps(document)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def calls(model):
    names = getattr(model, "feature_names_in_", ())
    table = RAW if "promo" in names else SURVEY if "wait" in names else TABLE
    if isinstance(model, mixdist.NeighborIndex):
        table = RAW
        yield from (model.duplicate_groups, lambda: model.similar(label=0, match_on="plan"))
        yield lambda: model.updated(RAW.rename(index=str), remove=0).kneighbors()
    yield from (use for _, use in uses(model, table))
    if isinstance(model, mixdist.MixedMetric):
        yield from (model.pairwise, model.column_report, lambda: model.index().kneighbors(table))
        yield lambda: model.transform(table, n_components=2, projection="principal")


def fuzz(folder, seed, rounds):
    """Counts the files loaded and refused, and the calls that worked. Accidents are raised."""
    chance, path, loaded, used = random.Random(seed), folder / "mutant", 0, 0
    originals = [
        file.read_bytes() for file in sorted(Path(__file__).parent.glob("data/saved/*/*.mixdist"))
    ]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for _ in range(rounds):
            path.write_bytes(mutated(chance.choice(originals), chance))
            try:
                model = mixdist.load(path)
            except (ValueError, MemoryError) as error:
                assert is_intended(error) and str(path) in str(error), error
                continue
            loaded += 1
            for use in calls(model):
                with clear_errors_only():
                    use()
                    used += 1
    return loaded, rounds - loaded, used


if __name__ == "__main__":
    scratch, end, seed = (
        Path(tempfile.mkdtemp()),
        time.time() + float(sys.argv[1]),
        int(time.time()),
    )
    print("the last mutant is kept in", scratch)
    while time.time() < end:
        seed += 1
        print(seed, fuzz(scratch, seed, 2_000), flush=True)
