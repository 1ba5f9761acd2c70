"""Starting runs: their input files, what they have to build, the schedule and the sensors."""
