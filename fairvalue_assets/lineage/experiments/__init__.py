"""Questions that take several builds, and results that leave the home: sweeps, exact causes and exports."""
