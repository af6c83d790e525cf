"""The job: the words by which Python tells the game loop what to play, and hears what came of it."""

from cardlab.sims.agents.search import COUNTERS
from cardlab.sims.kit.pile import MAX_SEATS

FIRST, COUNT, WIDTH, KEEPS_DIARY, DONE, FALSE_FACT, UNSOLVED = range(7)
SCRIPTED, MOST_PICKS, PICKS, REPORTED = range(7, 11)  # picks given, wanted, and made; words written
INPUTS, VECTORS, LAYOUT, OPTIMISER, LEARNERS, LOGS_DECISIONS, WON = range(11, 18)
# By seat. TABLES has the address of a solution, of written rules, or of the positions seen.
METHODS, BUDGETS, RULES, NETWORKS, TABLES, BANNED, TOTALS = range(18, 18 + 7 * MAX_SEATS, MAX_SEATS)
JOB_SIZE = TOTALS + len(COUNTERS)
# The methods, beside those of a search.
BY_ITSELF, HUMAN, LEARNED, EXPLOIT, LEARNED_RULES, SOLVED, PERFECT = range(-1, -8, -1)
REPORT_SIZE, MOST_REPORTED = 1 << 22, 10_000
UNSETTLED = -2  # the status of a deal that `perfect` could not settle
