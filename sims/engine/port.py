"""The port: one array of words through which a player drives a game, and hears what happens in it.

A compiled game and a plain one use it alike, so players are compiled once and serve all games.
"""

from cardlab.sims.decks.deck import MAX_CARDS
from cardlab.sims.kit.pile import MAX_PILES, MAX_SEATS

MAX_EVENTS, MAX_OPTIONS = 500_000, 100_000  # of one game, and of one choice
MAX_PLAYOUT = 100_000  # choices, after which a playout is scored as it stands
FIRST_TOKEN = 1 << 12  # from here on, a card's number stands for a slot that is not settled yet

# What the player sets. Chance is the trial's own unless it is IMAGINED. Then it follows the tapes
# as far as they go, and after that the player's own stream of KEY and COUNTER.
IMAGINED, TRIAL, BACKWARDS, KEY, COUNTER, ME, LOGS, ASKS, VIEWS, PICK = range(10)
TAPES, SLOTS, KNOWN_DICE, HIDDEN_DICE = range(10, 14)  # where the tapes lie, and their lengths
NO_LOG, PICKS, EVERYTHING, THE_DEAL = range(4)  # values of LOGS
ALL_SEATS, EVEN_ONE_OPTION = 255, 256  # bits of ASKS
BY_ITSELF, FROM_THE_TAPE = -1, -2  # values of PICK: by its rule or at random, and as a hidden die

# What the game sets, when it waits for a pick and when it ends.
SEAT, COUNT, ADVISED, SECRET, PLACE, EVENTS, PILES, SLOTS_USED, HIDDEN_USED = range(14, 23)
TRIAL_KEY, COPIES_APART = 23, 24
CHANCE = -1  # as SEAT, for a solver: then OPTION_KEYS has the probability of each outcome
RULES, SCORES, POINTS, WINS = range(32, 32 + 4 * MAX_SEATS, MAX_SEATS)  # the player sets RULES
ROW = WINS + MAX_SEATS
COPIES = ROW + 64  # the game's own counts, for sorting cards
OPTION_KEYS = COPIES + MAX_CARDS
OPTION_CARDS = OPTION_KEYS + MAX_OPTIONS
# With VIEWS: each pile's line, owner, seats and size, and then its cards if the chooser sees them.
# After the piles: each option's number of leaves, and then each leaf's tag, path and value.
VIEW = OPTION_CARDS + MAX_OPTIONS
LOG = VIEW + MAX_PILES * (4 + MAX_CARDS) + 16 * MAX_OPTIONS

# A determinization is a set of tapes. A slot is a place in the result of a shuffle. SOURCE has
# what was shuffled, ORDER the place in SOURCE of each slot's card, and FIRSTS its shuffle's first slot.
ORDER, SOURCE, FIRSTS, KNOWN, HIDDEN, LEVELS, TAPES_SIZE = range(0, 7 * MAX_EVENTS, MAX_EVENTS)
FIRST_TAPES = LOG + 3 * MAX_EVENTS
PORT_SIZE = FIRST_TAPES + MAX_SEATS * TAPES_SIZE

# An event is three words: kind | seats that see it << 8 | actor << 16 | line << 24, and two values.
SHUFFLE = 1  # the pile's number << 12 | its size, and its first slot or -1
SETTLED = 2  # a slot, and its card. Nobody sees this
# A pile's number or -1, and a card. All see that one arrives or leaves. An offered card has actor 1.
ARRIVES, LEAVES, CARD = range(3, 6)
VALUE = 6  # a leaf of what is shown: its path, and its value. The actor is its tag
DIE = 7  # its sides, or ~ the bits of a probability, and its result
CHOICE = 8  # whether it is secret, and a hash of the piles' sizes and the scores
OPTIONS = 9  # their hash, and their number
PICKED = 10  # the option's key, and its first card or -1
FACT = 11  # as VALUE. It is a claim about what the next chooser knows, and so no evidence

# The tags of leaves.
A_CARD, A_NUMBER, A_FRACTION, A_WORD, A_LENGTH, A_PILE = range(6)
