"""Asset tags that the guard reads off the graph."""

# An asset that reads the raw players table, and passes on nothing demographic. A model may descend from it.
DOOR = {"fairvalue/guard": "door"}
# An asset that holds a model's output, and so is guarded, though its group is not `models`.
BLIND = {"fairvalue/guard": "blind"}
