"""The limit on use, which stands beside every estimate."""

USE = (
    "These estimates are for research. They are not for scouting, recruitment, contracts "
    "or any decision about a person."
)
NO_CAUSE = (
    "A gap names no cause: it is no evidence of discrimination, or of its absence. "
    "Careers outside the covered leagues are unseen."
)
