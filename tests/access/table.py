"""Reads table.md."""

from pathlib import Path

FILE = Path(__file__).with_name("table.md")


def section(title, *, private=False):
    """For each row, its cells by column."""
    text = FILE.read_text().split(f"\n## {title}\n")[1].split("\n## ")[0]
    lines = [line.strip("|").split("|") for line in text.splitlines() if line.startswith("| ")]
    (_, *columns), *rows = [[cell.strip() for cell in line] for line in lines]
    half = -1 if private else 0
    return {
        name: {column: cell.split(" / ")[half] for column, cell in zip(columns, cells, strict=True)}
        for name, *cells in rows
    }


def entry_point(row):
    """A row's name may go on, after a comma, to say which case it is."""
    return row.partition(",")[0]


def entry_points(*titles):
    return {entry_point(row) for title in titles for row in section(title)}
