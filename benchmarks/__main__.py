"""`python benchmarks [PART...]` prints the table of docs/speed.md. It needs a C compiler."""

import sys

import classics
import command
import games
import honesty
import kernels
import learning
import opponents
import players
import releases
import scale
import slots
import solving
import starting

PARTS = {
    "kernels": kernels.figures,
    "games": games.figures,
    "classics": classics.figures,
    "players": players.figures,
    "releases": releases.figures,
    "learning": lambda: learning.rows(learning.DESIGNERS),
    "learning_classics": lambda: learning.rows(learning.CLASSICS),
    "opponents": opponents.figures,
    "cores": learning.cores,
    "solving": solving.figures,
    "coverage": honesty.coverage,
    "tuning": honesty.tuning,
    "starting": starting.figures,
    "small": command.small,
    "long": command.long,
    "grid": command.grid,
    "scale": scale.figures,
    "slots": slots.figures,
}

if set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"The parts are: {', '.join(PARTS)}.")
print("| Figure | Median (range) | Measured |\n|---|---|---|")
for part in sys.argv[1:] or PARTS:
    for figure in PARTS[part]():
        print(figure, flush=True)
