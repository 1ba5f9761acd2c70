"""Whether a release agrees with itself, and is plausible beside its own earlier seasons."""
