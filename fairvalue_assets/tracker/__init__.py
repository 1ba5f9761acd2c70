"""Estimates as of the snapshot for everyone now playing: the blind one, and the tracker's."""
