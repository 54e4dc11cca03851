"""What a video says of an agent's belief, beside the truth."""

from guiderail.arrays import Array
from guiderail.bench.overlay import Note, mode_note
from guiderail.bench.readings import as_text
from guiderail.tasks.arrange import steps_of
from guiderail.tasks.task import Task


def notes_on(task: Task, belief: dict[str, Array], truth: dict[str, Array]) -> list[Note]:
    """The mode, medium, goal, step, liquid or symbols on which the last action was chosen."""
    notes = [mode_note("true mode", truth["mode"][0], task.modes)] if task.modes else []
    if "mode" in belief:
        notes.append(mode_note("its mode", belief["mode"][0]))
    if "in_peel" in belief:
        notes.append(Note("P(peel)", f"{belief['in_peel'][0]:.2f}"))
    if "in_peel" in truth:
        notes.append(Note("truly in peel", "yes" if truth["in_peel"][0] else "no"))
    if "aim" in belief:
        notes.append(Note("goal", str(belief["aim"][0])))
    if "plan" in truth:
        due = steps_of(truth["plan"][0])[truth["done"][0] :]
        notes.append(Note("due", " ".join(due[0]) if due else "nothing"))
    if "viscosity" in truth:
        liquids = {"found": belief, "true": truth} if "viscosity" in belief else {"true": truth}
        notes.append(Note("", " / ".join(liquids), "silver"))
        for name, label in (("viscosity", "viscosity, Pa s"), ("yield_stress", "yield stress, Pa")):
            found = (f"{side[name][0]:.2g}" for side in liquids.values() if name in side)
            notes.append(Note(label, " / ".join(found)))
    if task.symbols:
        sides = {"read": belief.get("symbols"), "true": truth["symbols"]}
        known = {side: values[0] for side, values in sides.items() if values is not None}
        notes.append(Note("", " / ".join(known), "silver"))
        for name, *values in zip(task.symbols, *known.values(), strict=True):
            notes.append(Note(name.replace("_", " "), " / ".join(map(as_text, values))))
    return notes
