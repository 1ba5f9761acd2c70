"""Asset tags that the guard reads off the graph."""

# It reads the raw players table, and passes on nothing demographic. Only such assets stand before a model.
DOOR = {"fairvalue/guard": "door"}
# It holds a model's output, though its group is not `models`.
BLIND = {"fairvalue/guard": "blind"}
