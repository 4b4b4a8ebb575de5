"""Draws the README's chart from docs/benchmarks.md. Its profile is examples/segmentation.py's."""

from pathlib import Path

from matplotlib import pyplot

DOCS = Path(__file__).parent.parent / "docs"
# By the heading of its column: a contender's label, colour and marker.
CONTENDERS = {
    "mixdist": ("mixdist (exact)", "#0072B2", "o"),
    "PyNNDescent (recall)": ("PyNNDescent (approximate)", "#E69F00", "^"),
    "FAISS HNSW (recall)": ("FAISS HNSW (approximate)", "#D55E00", "v"),
    "nanoflann": ("nanoflann (exact)", "#009E73", "P"),
    "FAISS flat": ("FAISS flat (exact)", "#555555", "s"),
    "cKDTree": ("SciPy cKDTree (exact)", "#AAAAAA", "D"),
}


def seconds(text: str) -> float:
    value, unit = text.split()[:2]
    return float(value.replace(",", "")) / (1e3 if unit == "ms" else 1)


def real_tables(page: Path) -> list[dict[str, str]]:
    text = page.read_text(encoding="utf-8")
    lines = text[text.index("| Table | Rows × columns | mixdist |") :].split("\n\n")[0].splitlines()
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return [dict(zip(header, row, strict=True)) for row in rows]


def chart(page: Path = DOCS / "benchmarks.md") -> None:
    rows = sorted(real_tables(page), key=lambda row: seconds(row["mixdist"]))
    figure, ax = pyplot.subplots(figsize=(8, 4.6), layout="constrained")
    for heading, (label, colour, marker) in CONTENDERS.items():
        times = [seconds(row[heading]) for row in rows]
        ax.scatter(times, range(len(rows)), color=colour, marker=marker, label=label, zorder=2)
    for place, row in enumerate(rows):
        point = seconds(row["mixdist"]), place
        beside = {"xytext": (-7, 0), "textcoords": "offset points", "ha": "right", "va": "center"}
        ax.annotate(row["mixdist"], point, color=CONTENDERS["mixdist"][1], fontsize=8, **beside)
    ax.set_yticks(range(len(rows)), [f"{row['Table']}, {row['Rows × columns']}" for row in rows])
    ax.set(xscale="log", xlabel="Time on two cores; the exact peers' is scaled up from a sample")
    ax.set_xticks([0.01, 0.1, 1, 10, 100], ["10 ms", "100 ms", "1 s", "10 s", "100 s"])
    ax.set_xlim(left=seconds(rows[0]["mixdist"]) / 3)
    ax.grid(color="#EEEEEE")
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_title("Every row's 10 nearest neighbours, on real tables", loc="left", fontweight="bold")
    figure.legend(frameon=False, ncols=3, loc="outside lower center")
    figure.savefig(DOCS / "images/neighbors.png", dpi=100)


if __name__ == "__main__":
    chart()
