"""What can be said of an object, and of two."""

OBJECTS = 5

CONCEPTS = {
    "colour": ("red", "yellow", "green", "cyan", "blue", "purple"),
    "shape": ("cube", "cylinder", "cup", "bowl"),
    "size": ("small", "big"),
}
"""The words of the standard split."""
UNSEEN = {
    "colour": ("orange", "lime", "pink", "white"),
    "shape": ("bar", "ball"),
    "size": ("medium",),
}
COLOURS, SHAPES, SIZES = (CONCEPTS[name] + UNSEEN[name] for name in CONCEPTS)
CUBE, CYLINDER, CUP, BOWL, BAR, BALL = range(len(SHAPES))
BLOCKS = (CUBE, CYLINDER)
NAMES = (*COLOURS, *SHAPES, *SIZES, *(f"{size} {shape}" for shape in SHAPES for size in SIZES))
"""What a plan may call an object. A colour has the same number here as in `COLOURS`."""

RELATIONS = (
    ("left", "right"),
    ("front", "behind"),
    ("above", "below"),
    ("close", "far"),
    ("on", "off"),
    ("in", "out"),
    ("facing", "away"),
)
"""The talk's six, and the one that its cups need. A label is 1 for the first word, −1 for the
second, and 0 where it is ambiguous."""
WORDS = tuple(word for pair in RELATIONS for word in pair)
GOALS = ("on", "in", "facing")
"""What an object can be left as. All else that happens on the way there is a means."""


def label_of(word: str) -> tuple[int, int]:
    """The number of a word's relation, and its label."""
    relation, second = divmod(WORDS.index(word), 2)
    return relation, 1 - 2 * second
